"""Self-reports in Cursor's transcripts. Only what the agent wrote can be a report."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from tare.core.experiments.self_reports.blocks import HEADING, Block, find_blocks, find_reports
from tare.core.experiments.self_reports.model import QUOTA, Outcome, SelfReport
from tare.core.formats.files import read_file
from tare.core.formats.tables import BadRow
from tare.core.hosts.cursor.paths import projects_folder
from tare.core.model.baseline import Problem
from tare.core.model.errors import Unreadable
from tare.core.model.machine import Machine
from tare.core.model.progress import Progress


def search(machine: Machine, progress: Progress) -> tuple[list[SelfReport], list[Problem]]:
    """In all projects, subagents' transcripts too. A block that a parent repeats counts once."""
    found = projects_folder(machine).glob("*/agent-transcripts/**/*")
    paths = sorted(path for path in found if path.suffix in (".jsonl", ".txt"))
    reports: list[SelfReport] = []
    problems = []
    for done, path in enumerate(paths):
        progress.check()
        progress.report(done, len(paths), "Searching Cursor's transcripts")
        try:
            more, messages = _read(path)
        except Unreadable as error:
            more, messages = [], [f"{error.reason}."]
        reports = merged(reports, more)
        problems += [Problem(path, message) for message in messages]
    return reports, problems


def merged(present: list[SelfReport], more: Iterable[SelfReport]) -> list[SelfReport]:
    """Finished runs that agree in every figure are one run, seen twice. Stopped ones have no figures to tell by."""

    def identity(report: SelfReport) -> str:
        same = replace(report, source="", figures=dict(sorted(report.figures.items())))
        return repr(same if report.figures else report)

    runs: dict[str, SelfReport] = {}
    for report in (*present, *more):
        runs.setdefault(identity(report), report)
    return list(runs.values())


def reports_in(lines: Iterable[str], name: str) -> tuple[list[SelfReport], list[str]]:
    """Of a transcript in JSON Lines."""
    reports: list[SelfReport] = []
    problems: list[str] = []
    asked: Block | None = None
    stopped: SelfReport | None = None
    for number, line in enumerate(lines, 1):
        try:
            row = json.loads(line)
        except (ValueError, RecursionError):
            continue
        if not isinstance(row, dict):
            continue
        source, text = f"{name}, line {number}", "\n".join(_texts(row))
        if row.get("role") == "user":
            if HEADING.search(text):
                reports += [stopped] if stopped else []
                asked, stopped = next(iter(find_blocks(text)), Block(number)), None
            continue
        if asked and QUOTA.search(text):
            stopped = asked.stopped(source)
        for block in find_blocks(text):
            if not block.is_template:
                block.line = number
                try:
                    report = block.report(source)
                    reports.append(replace(report, outcome=Outcome.QUOTA) if stopped and not report.ok else report)
                except BadRow as error:
                    problems.append(str(error))
                asked = stopped = None
    return merged(reports, [stopped] if stopped else []), problems


def _read(path: Path) -> tuple[list[SelfReport], list[str]]:
    raw = read_file(path) or b""
    if b"_V1" not in raw and b"_v1" not in raw:
        return [], []
    text = raw.decode("utf-8-sig", "replace")
    return find_reports(text, path.name) if path.suffix == ".txt" else reports_in(text.split("\n"), path.name)


def _texts(row: dict[str, Any]) -> Iterator[str]:
    """What was said, and how a turn failed. A tool's input is left out: it may be a subagent's prompt."""
    if row.get("type") == "turn_ended":
        yield str(row.get("error", ""))
    content = row["message"].get("content") if isinstance(row.get("message"), dict) else None
    for part in content if isinstance(content, list) else [{"text": content}]:
        if isinstance(part, dict) and isinstance(part.get("text"), str):
            yield part["text"].encode(errors="replace").decode()
