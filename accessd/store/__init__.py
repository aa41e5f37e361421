"""Everything that a door remembers, in one SQLite file."""
