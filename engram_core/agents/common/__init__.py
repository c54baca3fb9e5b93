"""What the adapters share. Start with `protocol`, which says what an adapter must provide."""
