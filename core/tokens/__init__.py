"""Token counts, offline, cached by content."""

from tare.core.tokens.counter import Counter, counter_for

__all__ = ["Counter", "counter_for"]
