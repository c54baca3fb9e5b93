"""The detached process that does what the hooks queue."""
