"""Reading and shaping text: terms, times, shell commands, error lines and templates."""
