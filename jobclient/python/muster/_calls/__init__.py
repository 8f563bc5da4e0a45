"""How a call and its outcome become bytes, and what makes two calls the same."""
