"""Finds secrets and private text, and removes them."""
