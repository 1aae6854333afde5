"""What every request carries, and the checkboxes that lighten it."""
