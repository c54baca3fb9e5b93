"""The use cases of sync and teams."""
