"""Looking at and changing memories by hand. The caller names the action and publishes its result."""
