"""The engram command."""
