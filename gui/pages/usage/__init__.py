"""The Usage page: where the tokens went."""
