"""All SQL, and the spool that stands in for the database when a hook cannot write."""
