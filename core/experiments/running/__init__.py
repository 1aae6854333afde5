"""Runs an experiment's tasks through the user's own Claude Code. This spends their money: see `runner`."""

from tare.core import hosts as hosts  # Its table of moved modules has those that were here.
