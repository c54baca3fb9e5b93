"""The tables that only sync uses."""
