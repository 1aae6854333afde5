"""Failures that Tare expects, each with a message fit to show."""

from pathlib import Path


class TareError(Exception):
    """A refusal or a failure. The message names the cause and, where there is one, the way out."""


class Unreadable(TareError):
    """A file exists but cannot be understood. It is never treated as empty, and never written over."""

    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(path, reason)
        self.path = path
        self.reason = reason

    def __str__(self) -> str:
        return f"{self.path}: {self.reason}"


class Conflict(TareError):
    """A file no longer holds what an edit expects: someone else has changed it."""


class Cancelled(TareError):
    """The user stopped a long job."""
