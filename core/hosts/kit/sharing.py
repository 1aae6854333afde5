"""Files that more than one host reads."""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from tare.core.formats.view import View
from tare.core.hosts.protocol import Host
from tare.core.hosts.registry import installed_hosts
from tare.core.model.baseline import Baseline
from tare.core.model.errors import TareError
from tare.core.model.items import Item, Kind
from tare.core.model.machine import Setup


class OtherHosts:
    """The other installed hosts, scanned in the same project when first asked about."""

    def __init__(self, host: Host, view: View, setup: Setup) -> None:
        self._host = host
        self._view = view
        self._setup = replace(setup, model=None)

    def reading(self, item: Item) -> tuple[str, ...]:
        """The titles of those that load the item's file too."""
        return tuple(self._readers.get((self._view.real(item.path), _family(item)), ())) if item.path else ()

    def changed_by(self, view: View) -> tuple[str, ...]:
        """The titles of those that would send something else, were the files as in `view`."""
        return tuple(host.title for host, before in self._scans if _sent(host.scan(view, self._setup)) != _sent(before))

    @cached_property
    def _scans(self) -> list[tuple[Host, Baseline]]:
        scans = []
        for host in installed_hosts(self._setup.machine):
            with suppress(TareError):
                scans += [] if host.id == self._host.id else [(host, host.scan(self._view, self._setup))]
        return scans

    @cached_property
    def _readers(self) -> dict[tuple[Path, Kind], list[str]]:
        readers: dict[tuple[Path, Kind], list[str]] = {}
        for host, baseline in self._scans:
            for key in {(self._view.real(item.path), _family(item)) for item in baseline.items if item.path}:
                readers.setdefault(key, []).append(host.title)
        return readers


def _family(item: Item) -> Kind:
    """One settings file holds items of many kinds, and one Markdown file is a skill here and a rule there."""
    return Kind.RULE if item.kind in (Kind.RULE, Kind.MEMORY, Kind.SKILL, Kind.COMMAND) else item.kind


def _sent(baseline: Baseline) -> list[tuple[object, ...]]:
    return [(item.id, item.state, item.text, item.tokens) for item in baseline.items]
