"""Encrypted sync between devices, and sharing with a team."""
