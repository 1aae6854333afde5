"""Counting in a process of its own. A tokenizer holds the interpreter for a fifth of a second as it loads."""

from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from functools import cache

from tare.core.model.errors import TareError
from tare.core.processes import Helpers, follow_parent
from tare.core.tokens.tokenizers import Family


def count_apart(method: Callable[[str, Family], int], text: str, family: Family) -> int:
    try:
        return _helper().submit(method, text, family).result()
    except BrokenExecutor as error:
        _helper.cache_clear()
        raise TareError("The process that counts tokens stopped. Refresh to try again.") from error


@cache
def _helper() -> Helpers:
    return Helpers(1, follow_parent)
