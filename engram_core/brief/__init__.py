"""What the next session starts with."""
