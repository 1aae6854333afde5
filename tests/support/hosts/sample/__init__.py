"""A made-up host."""
