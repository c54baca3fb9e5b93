"""The Obsidian wiki: writing its pages, and reading the user's edits back."""
