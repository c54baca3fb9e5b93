"""The only code that knows a coding agent's events, transcripts and configuration."""
