"""What tokens cost, what a saving comes to, and how figures are written."""
