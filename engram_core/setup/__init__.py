"""The Python environment, installing and uninstalling. Standard library only."""
