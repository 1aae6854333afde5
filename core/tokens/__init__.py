"""Token counts, offline, cached by content."""

from tare.core.tokens.counter import Counter, counter_for, keep_apart

__all__ = ["Counter", "counter_for", "keep_apart"]
