"""The things that Engram knows about, and the pure rules about them. Nothing here reads or writes."""
