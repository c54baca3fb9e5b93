"""Model backends, and the route that says who pays for a call."""
