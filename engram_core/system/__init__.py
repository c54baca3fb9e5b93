"""The operating system: locks, processes, logs and files that are watched."""
