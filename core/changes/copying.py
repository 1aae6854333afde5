"""Keeps a copy in step with its recipe, as that is written."""

from pathlib import Path

from tare.core.formats import copies, copying
from tare.core.hosts.registry import get_host


def follow(path: Path, content: bytes | None) -> None:
    """Given the recipe's path and what it holds, or is about to."""
    if content is None:
        copying.remove(copies.copy_path(path))
    else:
        recipe = copies.parse(path, content)
        copying.make(copies.copy_path(path), recipe, get_host(recipe.host).page_in_copy)
