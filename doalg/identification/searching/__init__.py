"""A search over the do-calculus, for data that no complete algorithm covers."""
