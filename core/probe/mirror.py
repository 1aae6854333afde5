"""A throwaway copy of a setup."""

from pathlib import Path


def empty_repository(folder: Path) -> None:
    """A git repository with no commits, in which no file shows as changed."""
    for name in ("objects", "refs", "info"):
        (folder / ".git" / name).mkdir(parents=True, exist_ok=True)
    (folder / ".git" / "HEAD").write_bytes(b"ref: refs/heads/main\n")
    (folder / ".git" / "info" / "exclude").write_bytes(b"*\n")
