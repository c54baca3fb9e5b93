"""The Python environment, installing, wiring agents and uninstalling. It loads on the standard library."""
