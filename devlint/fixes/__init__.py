"""Building edits, applying them without conflict, and writing the result safely."""
