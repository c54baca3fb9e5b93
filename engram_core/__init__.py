"""Engram: memory for coding agents."""

__version__ = "0.11.0"
