"""Which of a plugin's files Cursor takes. The rules are not those of a project's folders."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from tare.core.formats.view import View
from tare.core.hosts.cursor import manifests, prose
from tare.core.hosts.kit import yaml_header
from tare.core.hosts.kit.findings import Findings
from tare.core.hosts.kit.untyped import as_strings

_ROOT = re.compile(r"\$\{(?:CLAUDE|CURSOR)_PLUGIN_ROOT\}")


class PluginFiles(NamedTuple):
    view: View
    folder: Path
    manifest: dict[str, Any]
    found: Findings

    def text(self, path: Path) -> str:
        """Always UTF-8, with its byte order mark and line ends as they are."""
        self.view.text(path)  # Refuses a file that is too large.
        return _ROOT.sub(lambda _: str(self.folder), (self.view.read(path) or b"").decode(errors="replace"))

    def skills(self) -> list[Path]:
        named = self.manifest.get("skills")
        listed = [self.folder / "SKILL.md"] if named is None else []
        for place in self._places("skills"):
            own = place if place.name == "SKILL.md" else place / "SKILL.md"
            if isinstance(named, list) and self._is_file(own):
                listed.append(own)
            elif self._is_inside(place):
                with self.found.reading():
                    listed += [entry.path / "SKILL.md" for entry in self.view.entries(place) if entry.is_dir]
        return self._firsts(listed)

    def pages(self, part: str, suffixes: tuple[str, ...] = prose.MARKDOWN) -> list[Path]:
        """A list in the manifest names files, and a single path names a folder."""
        if isinstance(self.manifest.get(part), list):
            return self._firsts(self._places(part))
        below = [path for place in self._places(part) for path in self.found.listed(self._below(place, set()))]
        return self._firsts([path for path in below if path.name.endswith(suffixes)])

    def _places(self, part: str) -> list[Path]:
        names = as_strings(self.manifest.get(part, part))
        return [place for name in names if (place := manifests.place(self.folder, name))]

    def _below(self, folder: Path, seen: set[Path]) -> Iterator[Path]:
        if self.view.is_dir(folder) and self._is_inside(folder) and (real := self.view.real(folder)) not in seen:
            seen.add(real)
            entries = self.view.entries(folder)
            yield from (entry.path for entry in entries if not entry.is_dir)
            for entry in entries:
                if entry.is_dir:
                    yield from self._below(entry.path, seen)

    def _firsts(self, paths: list[Path]) -> list[Path]:
        """Of each name, which the header gives, or else the file or the skill's folder."""
        firsts: dict[str, Path] = {}
        for path in filter(self._is_file, paths):
            with self.found.reading():
                own = path.stem if path.name != "SKILL.md" else path.parent.name * (path.parent != self.folder)
                name = re.sub(r"\s+", "-", (_given_name(self.text(path)) or own).strip().lower())
                name = re.sub(r"[^a-z0-9.-]", "", name)
                if not name:
                    self.found.problem(path, "Cursor skips this file: it needs a `name` with Latin letters or digits.")
                elif (first := firsts.setdefault(name, path)) != path:
                    self.found.problem(path, f"Cursor skips this file: {first} has the same name.")
        return list(firsts.values())

    def _is_file(self, path: Path) -> bool:
        return self.view.is_file(path) and self._is_inside(path)

    def _is_inside(self, path: Path) -> bool:
        return self.view.real(path).is_relative_to(self.view.real(self.folder))


def _given_name(text: str) -> str:
    if not (header := re.match(r"---\s*\n(.*?)\n---", text, re.S)):
        return ""
    with suppress(yaml_header.BadHeader):
        return prose.words(prose.page(text)[0], "name", text)
    return line[1] if (line := re.search(r"(?m)^name:\s*(.+)$", header[1])) else ""
