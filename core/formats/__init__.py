"""Reading files, and changing them without disturbing a byte that need not change."""
