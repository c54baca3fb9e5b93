"""`engram ui`."""
