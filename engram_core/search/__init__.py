"""Finding what Engram knows. All but `embedding` and `semantic` is quick to import, for hooks."""
