"""Counting in a process of its own. A tokenizer holds the interpreter for a fifth of a second as it loads."""

from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor
from functools import cache

from tare.core.model.errors import TareError
from tare.core.processes import Helpers, follow_parent

_TEXTS_A_MESSAGE = 100
_LARGE_SETUP_TEXTS = 300


def count_apart(count: Callable[[str], int], texts: Sequence[str]) -> list[int]:
    try:
        counts = list(_helper().map(count, texts, chunksize=_TEXTS_A_MESSAGE))
    except BrokenExecutor as error:
        _helper.cache_clear()
        raise TareError("The process that counts tokens stopped. Refresh to try again.") from error
    if len(texts) > _LARGE_SETUP_TEXTS:
        # Such a setup needs the memory, up to 150 MB. The helper ends once no thread holds it.
        _helper.cache_clear()
    return counts


@cache
def _helper() -> Helpers:
    return Helpers(1, follow_parent)
