"""Claude Code: what it sends before the first word, and its switches."""
