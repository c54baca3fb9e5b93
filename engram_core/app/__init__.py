"""The use cases. Each owns its transaction and returns a typed result, and every front end calls them."""
