"""Runs a real host against a recorder on loopback, so that its request can be read and nothing is billed."""
