"""Two models that agree on the data and differ on a query: building them, and checking them."""
