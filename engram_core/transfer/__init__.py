"""Moving memory in and out. An import reads and checks its whole source before it changes anything."""
