"""What can be wrong with an install. `doctor` shows every check, and `status` those that do not pass."""
