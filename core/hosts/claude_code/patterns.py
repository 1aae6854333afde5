"""The entries of `claudeMdExcludes` and `permissions.deny`: what they match, and how to write one for one item."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path

# Claude Code turns backslashes into slashes before it matches, so a class is the only way to escape.
_SPECIAL = r"[\[\](){}*?|+]"
_ESCAPED = re.compile(rf"\[({_SPECIAL})\]")
_RULE = re.compile(r"([^()]+)\((.*)\)", re.S)
_FORMER_NAMES = {"Task": "Agent"}


def exclude_entry(path: Path) -> str:
    text = path.as_posix()
    return re.sub(_SPECIAL, r"[\g<0>]", text) if re.search(r"[\[({*?|]", text) else text


def names_one_file(entry: str, spellings: Iterable[str]) -> bool:
    return not _literals(entry)[0].isdisjoint(spellings)


class Excludes:
    def __init__(self, entries: Iterable[str]) -> None:
        self._paths: set[str] = set()
        globs = []
        for entry in entries:
            literals, is_glob = _literals(entry)
            self._paths |= literals
            if is_glob:
                globs.append(_as_matched(entry))
        self._globs = tuple(globs)

    def match(self, spellings: Iterable[str]) -> bool:
        return any(path in self._paths or (self._globs and _globs_match(self._globs, path)) for path in spellings)


def _as_matched(entry: str) -> str:
    return re.sub(r"^[a-z]:(?=/)", lambda drive: drive[0].upper(), entry.replace("\\", "/"))


@lru_cache(4096)
def _literals(entry: str) -> tuple[frozenset[str], bool]:
    entry = _as_matched(entry)
    return frozenset((entry, _ESCAPED.sub(r"\1", entry))), bool(re.search(r"[\[({*?]", _ESCAPED.sub("", entry)))


@lru_cache(4096)
def _globs_match(globs: tuple[str, ...], path: str) -> bool:
    from wcmatch import glob
    from wcmatch._wcparse import PatternLimitException

    flags = glob.GLOBSTAR | glob.DOTGLOB | glob.BRACE | glob.EXTGLOB | glob.FORCEUNIX
    try:
        # A leading `**` stands for the top of the disk too.
        return glob.globmatch(path.lstrip("/"), [p.lstrip("/") for p in globs if _is_rooted(p)], flags=flags)
    except (PatternLimitException, RecursionError, re.error):
        return False


def _is_rooted(pattern: str) -> bool:
    return bool(re.match(r"/|\*\*|\{|[A-Za-z]:/", pattern))


def sanitized(name: str) -> str:
    """As in `mcp__SERVER__TOOL`. A character past 16 bits counts twice."""
    return re.sub(r"[^A-Za-z0-9_-]", lambda found: "__" if ord(found[0]) > 0xFFFF else "_", name)


def agent_entry(name: str) -> str:
    escaped = re.sub(r"[\\()]", r"\\\g<0>", name)
    return f"Agent({escaped})"


@lru_cache(4096)
def parse_rule(entry: str) -> tuple[str, str]:
    """The tool, and what it is narrowed to. `Bash(*)` is not narrowed."""
    found = _RULE.fullmatch(entry)
    tool, content = (found[1], re.sub(r"\\([\\()])", r"\1", found[2])) if found else (entry, "")
    return _FORMER_NAMES.get(tool, tool), "" if content == "*" else content


class Denials:
    """Only rules that take something out of the request. `Bash(rm:*)` takes nothing out."""

    def __init__(self, entries: Iterable[object]) -> None:
        rules = [parse_rule(entry) for entry in entries if isinstance(entry, str)]
        self.tools = frozenset(tool for tool, content in rules if not content)
        self.agents = frozenset(content for tool, content in rules if tool == "Agent" and content)
        self._globs = [tool.replace("[", "[[]").replace("?", "[?]") for tool in self.tools if "*" in tool]

    def has_tool(self, name: str) -> bool:
        if name in self.tools or (name.startswith("mcp__") and "__".join(name.split("__")[:2]) in self.tools):
            return True
        return any(fnmatchcase(name, pattern) for pattern in self._globs)
