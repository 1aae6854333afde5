"""Cursor: the editor and, in headless mode, its command line."""
