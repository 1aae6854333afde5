"""Runs an experiment's tasks through the user's own Claude Code. This spends their money: see `runner`."""
