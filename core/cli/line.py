"""`tare status --line`. The host runs it after every message, so it imports little, and scans only after a change."""

import json
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from tare.core.cli import repeating
from tare.core.costs.figures import compact, count, percent
from tare.core.formats import disk, ledger
from tare.core.hosts.claude_code import status_line
from tare.core.model.machine import Machine, Mode, Setup
from tare.core.status.limits import WEEK, keep_limits

OPTIONS = ("--home", "--project", "--host", "--model", "--mode")
_HOST = "claude-code"
_KEPT_SECONDS = 300
_MOST_INPUT = 2**20
_MOVED_BY_A_CONVERSATION = ("stamp", "modified", "this_minute")


def options_in(words: Sequence[str]) -> dict[str, str]:
    parts = [part for word in words for part in (word.split("=", 1) if word.startswith("--") else [word])]
    return {name: value for name, value in pairwise(parts) if name in OPTIONS}


def show(options: Mapping[str, str]) -> int:
    """Always prints one line, and always succeeds: an error would stand in the user's terminal all day."""
    given, baseline, parts = None, "Baseline unknown", []
    with suppress(Exception):
        given = None if sys.stdin.isatty() else json.loads(_input())
    with suppress(Exception):
        told = status_line.read(given)
        parts += _of_conversation(told)
        machine = Machine.detect(Path(options["--home"]) if "--home" in options else None)
        keep_limits(machine, _HOST, told.limits)
        project = Path(options.get("--project") or told.project or ".").resolve(strict=True)
        setup = Setup(machine, project, options.get("--model"), Mode(options.get("--mode", Mode.INTERACTIVE)))
        baseline = _of_baseline(options.get("--host", _HOST), setup)
    repeating.say_again(" | ".join([baseline, *parts]) + "\n", "", 0)
    return 0


def _input() -> bytes | str:
    return getattr(sys.stdin, "buffer", sys.stdin).read(_MOST_INPUT)


def _of_conversation(told: status_line.Told) -> list[str]:
    parts = []
    if told.cold_at is not None and told.cold_at > time.time():
        # The host may not ask again while the user is away, so the line must stay true.
        parts.append(f"cache warm until {time.strftime('%H:%M', time.localtime(told.cold_at))}")
    elif told.cold_at is not None:
        parts.append("cache cold" + (f", {compact(told.context)} to resend" if told.context else ""))
    if WEEK in told.limits:
        parts.append(f"week {percent(told.limits[WEEK][0])}")
    return parts


def _of_baseline(host_id: str, setup: Setup) -> str:
    key = repeating.key_of([host_id, str(setup.project), setup.model or "", setup.mode], setup.machine)
    path = setup.machine.cache_dir / "lines" / key
    if (kept := repeating.standing(path)) and 0 <= time.time() - path.stat().st_mtime < _KEPT_SECONDS:
        return kept[0]
    with ledger.recording(_stays) as lines:
        text = _scanned(host_id, setup)
        repeating.keep(path, lines(), text, "", 0)
    return text


def _stays(question: str, arguments: tuple[object, ...]) -> bool:
    """What a live conversation keeps changing is looked at again only once the kept line is some minutes old."""
    is_restless = any(str(path).endswith(status_line.RESTLESS_FILES) for path in arguments[:1])
    return question not in _MOVED_BY_A_CONVERSATION and not is_restless


def _scanned(host_id: str, setup: Setup) -> str:
    from dataclasses import replace

    from tare.core.formats.environment import NotedVariables
    from tare.core.hosts.registry import get_host
    from tare.core.status.growth import growth_of
    from tare.core.status.summary import trail_of
    from tare.core.workbench import Workbench

    machine = replace(setup.machine, env=NotedVariables(setup.machine.env))
    bench = Workbench(get_host(host_id), replace(setup, machine=machine))
    bench.refresh()
    disk.entries(bench.journal.folder)  # For the ledger: a new change moves the point that growth is counted from.
    growth = growth_of(trail_of(bench), bench.baseline, bench.host.title)
    since = time.localtime(growth.since)
    way, day = "up" if growth.tokens > 0 else "down", f"{since.tm_mday} {time.strftime('%b', since)}"
    moved = f", {way} {count(abs(growth.tokens))} since {day}" if growth.tokens else ""
    return f"Baseline {count(growth.now)}{moved}"
