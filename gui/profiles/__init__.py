"""The toolbar's Profile button."""
