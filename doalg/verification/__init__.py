"""Testing a formula that someone else wrote: by a proof, or in random exact models."""
