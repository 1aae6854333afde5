"""The secrets that this process has met in configuration, and their removal from any text.

They are held for the whole process, since a crash report or a log line has no scan at hand. Nothing stores them.
"""

import re
import threading
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any

from tare.core.formats.secrets_finding import Certainty

MASK = "••••••"

_RUN = re.compile(r"[A-Za-z0-9]+")
_ENTITIES = {"&": "amp", "<": "lt", ">": "gt", '"': "quot", "'": "apos"}


class Secrets:
    """Some values, each to be found as it is, and as JSON, TOML, a shell, an address or HTML would spell it."""

    def __init__(self, values: Iterable[str] = ()) -> None:
        # No escaping changes a run of letters and digits, so a quick search for one rules out nearly every text.
        self._marked = tuple((_longest_run(value), value) for value in sorted(values, key=lambda one: (-len(one), one)))

    def may_be_in(self, text: str) -> bool:
        return any(run in text for run, _ in self._marked)

    def hide_within(self, value: Any) -> Any:
        """In the strings of plain data, which keeps its shape."""
        if isinstance(value, dict):
            return {self.hide_within(key): self.hide_within(inner) for key, inner in value.items()}
        if isinstance(value, list | tuple):
            return [self.hide_within(inner) for inner in value]
        return self.hide(value) if isinstance(value, str) else value

    def hide(self, text: str, stand_in: Callable[[str], str] = lambda _: MASK) -> str:
        for run, value in self._marked:
            if run in text:
                text = _spellings(value).sub(lambda found: stand_in(found[0]), text)
        return text


class _Known:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self.forget()

    def forget(self) -> None:
        self._certainties: dict[str, Certainty] = {}
        self._names: set[str] = set()
        self._sources: set[object] = set()
        self._secrets: Secrets | None = None

    @property
    def secrets(self) -> Secrets:
        """Those that are hidden everywhere. It is another object whenever they have changed."""
        with self._lock:
            if self._secrets is None:
                found = self._certainties.items()
                self._secrets = Secrets(one for one, how in found if how is Certainty.SURE or one not in self._names)
            return self._secrets

    def learn(self, found: Iterable[tuple[str, Certainty]], source: object = None) -> None:
        """`found` is left unread where the same `source` has been learned from before."""
        if source is not None and source in self._sources:
            return
        new = [(value, how) for value, how in found if how > self._certainties.get(value, Certainty.WEAK)]
        with self._lock:
            self._sources.add(source)
            if new:
                self._certainties.update(sorted(new, key=lambda pair: pair[1]))
                self._secrets = None

    def spare(self, names: Iterable[str]) -> None:
        """What is part of an id must stay readable, or it could not be typed, unless it surely is a secret."""
        with self._lock:
            doubtful = {value for value, how in self._certainties.items() if how is Certainty.LIKELY} - self._names
            text = "\n".join(names) if doubtful else ""
            if spared := {value for value in doubtful if value in text}:
                self._names |= spared
                self._secrets = None


KNOWN = _Known()


@lru_cache(maxsize=4096)
def _longest_run(value: str) -> str:
    return max(_RUN.findall(value), key=len, default="")


@lru_cache(maxsize=1024)
def _spellings(value: str) -> re.Pattern[str]:
    pattern = "".join(map(_spelled, re.findall(r"[A-Za-z0-9]+|\s+|.", value, re.S)))
    # A word or a number also stands inside others.
    if value.isalpha() or value.isdigit():
        kind = "[0-9]" if value.isdigit() else "[A-Za-z]"
        pattern = rf"(?:(?<!{kind})|(?<=\\[nrt])){pattern}(?!{kind})"
    return re.compile(pattern)


def _spelled(part: str) -> str:
    if _RUN.fullmatch(part):
        return part
    if part.isspace():
        return r"(?:\s|\\{1,8}[nrt ]|%20|%0[AD]|\+)++"
    units = part.encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
    coded = (
        "".join(rf"\\{{1,8}}u{unit}" for unit in units),
        rf"\\{{1,8}}(?:x{ord(part):02x}|U{ord(part):08x})",
        "".join(f"%{byte:02x}" for byte in part.encode(errors="surrogatepass")),
        rf"&(?:#0*{ord(part)}|#x{ord(part):x}|{_ENTITIES.get(part, '(?!)')});",
    )
    in_shell = r"""'"'"'|'\\''|''|""" if part == "'" else ""
    return rf"(?:(?i:{'|'.join(coded)})|{in_shell}\\{{0,7}}{re.escape(part)})"
