"""The three answers to a query: finding, storing and checking them."""
