"""The hook process. All that it imports is small and from the standard library."""
