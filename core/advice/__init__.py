"""Suggestions, budgets, moving text out of the baseline, and profiles. These only ever propose intents."""
