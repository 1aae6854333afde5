"""A model's counter, which never counts the same text twice."""

import hashlib
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

import msgspec

from tare.core.formats.files import write_private
from tare.core.model.machine import Machine
from tare.core.tokens.tokenizers import O200K, Family, count_by_ctok, count_by_ratio, family_of, has_ctok

_KEPT_COUNTS = 50_000
_memories: defaultdict[Path, list["_Memory"]] = defaultdict(list)
_apart = threading.Event()


def keep_apart() -> None:
    """From now on new texts are counted in a helper process, so that this one's other threads never wait."""
    _apart.set()


class _Memory:
    """Counts by content hash on disk, and by the text itself in front of that, which spares the hashing."""

    def __init__(self, path: Path, count: Callable[[str], int]) -> None:
        self._path = path
        self._count = count
        self._by_text: dict[str, int] = {"": 0}
        self._by_hash: dict[bytes, int] = {}
        self._unsaved = False
        self._lock = threading.Lock()
        with suppress(OSError, msgspec.DecodeError):
            self._by_hash = msgspec.msgpack.decode(path.read_bytes(), type=dict[bytes, int])

    def count(self, text: str) -> int:
        known = self._by_text.get(text)
        return self._look_up([text])[text] if known is None else known

    def learn(self, texts: Iterable[str]) -> None:
        if new := [text for text in texts if text not in self._by_text]:
            self._look_up(new)

    def _look_up(self, texts: list[str]) -> dict[str, int]:
        keys = {text: hashlib.blake2b(text.encode(errors="replace"), digest_size=12).digest() for text in texts}
        if new := [text for text, key in keys.items() if key not in self._by_hash]:
            counts = _count_all(self._count, [text.encode(errors="replace").decode() for text in new])
            with self._lock:
                self._by_hash.update(zip(map(keys.__getitem__, new), counts, strict=True))
                self._unsaved = True
        found = {text: self._by_hash[key] for text, key in keys.items()}
        if len(self._by_text) > _KEPT_COUNTS:
            self._by_text = {"": 0}
        self._by_text.update(found)
        return found

    def save(self) -> None:
        with self._lock, suppress(OSError):
            if self._unsaved:
                self._unsaved = False
                write_private(self._path, msgspec.msgpack.encode(dict(list(self._by_hash.items())[-_KEPT_COUNTS:])))


def _count_all(count: Callable[[str], int], texts: list[str]) -> list[int]:
    if not _apart.is_set():
        return list(map(count, texts))
    from tare.core.tokens.apart import count_apart

    return count_apart(count, texts)


@cache
def _memory(folder: Path, family: Family, by_ctok: bool) -> _Memory:
    method = count_by_ctok if by_ctok else count_by_ratio
    name = f"{family.name}-ctok" if by_ctok else f"{family.name}-{family.ratio}"
    memory = _Memory(folder / "counts" / f"{name}.msgpack", partial(method, family=family))
    _memories[folder].append(memory)
    return memory


class Counter:
    """`count` is as exact as this Python allows. `estimate` is many times faster, for text that is not baseline."""

    def __init__(self, family: Family, cache_dir: Path) -> None:
        by_ctok = family is not O200K and has_ctok()
        self.family = family
        self.exact = by_ctok or family is O200K
        self.caveat = None
        if not self.exact:
            self.caveat = (
                f"Claude counts are approximate (o200k × {family.ratio}). Exact ones need Python 3.12 or newer."
            )
        self._cache_dir = cache_dir
        self._counts, self._estimates = _memory(cache_dir, family, by_ctok), _memory(cache_dir, family, False)
        self.count, self.estimate = self._counts.count, self._estimates.count

    def prepare(self, to_count: Iterable[str], to_estimate: Iterable[str]) -> None:
        """Many texts at once, which spares a helper process a message for each."""
        self._counts.learn(to_count)
        self._estimates.learn(to_estimate)

    def save(self) -> None:
        """Other models' counts too: a scan also counts the host's record, which may be of any."""
        for memory in _memories[self._cache_dir]:
            memory.save()


_counter = cache(Counter)


def counter_for(model: str, machine: Machine) -> Counter:
    return _counter(family_of(model), machine.cache_dir)
