"""One file for each command, which defines it as `command`. A command parses, calls a use case and prints."""
