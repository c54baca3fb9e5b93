"""Text and JSON that several front ends show alike. A view reads no store and prints nothing."""
