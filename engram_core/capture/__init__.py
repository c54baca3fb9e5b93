"""Transcripts to session facts, with no model."""
