"""Plan, review, apply, journal and undo. The only code that writes other programs' files."""
