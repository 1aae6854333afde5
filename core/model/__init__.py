"""The small frozen types that every other part of Tare speaks in."""
