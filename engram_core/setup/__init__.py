"""Builds the Python environment, installs and uninstalls the plugin, and connects other agents.

It runs before the environment exists, so importing it needs only the standard library.
"""
