"""The status strip of the first page, and what opens from it."""
