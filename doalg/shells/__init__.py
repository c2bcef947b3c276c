"""The command line and the batch stream: thin shells over the table of operations."""
