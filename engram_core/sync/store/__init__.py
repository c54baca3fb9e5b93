"""The SQL that only sync uses."""
