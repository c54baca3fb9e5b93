"""The parts of the migration to store format 5. Once that is released, they never change what they do."""
