"""How someone really works, learned from session facts with no model."""
