"""Reads runs of either kind from files and pasted text. What is in the text decides, not its name."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from tare.core.experiments import json_rows, run_rows
from tare.core.experiments.model import Arm, Experiment, Run, arm_names
from tare.core.experiments.self_reports import blocks, model
from tare.core.experiments.self_reports.model import SelfReport
from tare.core.experiments.self_reports.transcripts import reports_in
from tare.core.experiments.wording import listed
from tare.core.formats.secrets import mask
from tare.core.formats.tables import BadRow, Table, parse_table, read_text
from tare.core.model.baseline import Problem
from tare.core.model.errors import TareError, Unreadable

_FENCE = re.compile(r"^```[a-z]*[ \t]*$", re.M)
_OF_SELF_REPORTS = [name for name in model.FIELDS if name not in run_rows.KNOWN]


@dataclass
class Found:
    """`names` has the input's own name for each field of the A/B runs."""

    runs: list[Run] = field(default_factory=list)
    reports: list[SelfReport] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    names: dict[str, str] = field(default_factory=dict)

    def experiment(self, name: str, arms: Sequence[str] = ()) -> Experiment:
        """`arms` picks and orders two of the arms that the runs name."""
        named = {arm.casefold(): arm for arm in arm_names(self.runs)}
        chosen = list(dict.fromkeys(arm.casefold() for arm in arms or named))
        if len(chosen) != 2 or not set(chosen) <= set(named):
            raise TareError(
                f"A comparison needs two arms, and these runs have {len(named)}: {listed([*named.values()])}. "
                + ("Pick two with --arms A B." if len(named) > 1 else "Add a column called arm, or a second file.")
            )
        pair = (Arm(named[chosen[0]]), Arm(named[chosen[1]]))
        return Experiment(name, pair).with_runs([run for run in self.runs if run.arm.casefold() in chosen])


def read_files(paths: Sequence[Path]) -> Found:
    """A file that cannot be read is a problem like a bad row, unless nothing else loads."""
    found = Found()
    stems_differ = len({path.stem for path in paths}) == len(paths)
    for path in paths:
        try:
            _read(found, path, read_text(path), path.stem if stems_differ else str(path), len(paths) == 2)
        except Unreadable as error:
            found.problems.append(Problem(path, f"{error.reason}."))
    return _checked(found)


def read_pasted(text: str) -> Found:
    found = Found()
    try:
        _read(found, Path("Pasted text"), text, "A")
    except Unreadable as error:
        raise TareError(f"Nothing was added, because {error.reason}.") from error
    return _checked(found)


def describe(problem: Problem) -> str:
    return f"{problem.path}: {problem.message}"


def _checked(found: Found) -> Found:
    if not (found.runs or found.reports):
        raise TareError("\n".join(map(describe, found.problems[:10])))
    return found


def _read(found: Found, path: Path, text: str, default_arm: str, one_of_two: bool = False) -> None:
    """Two files are two arms, even where one mixes models."""
    runs, reports, problems = _parse(path, text, found.names)
    if not (runs or reports or problems):
        raise Unreadable(path, "it has no runs")
    by_model = not one_of_two and len({run.model for run in runs}) > 1
    runs = [run if run.arm else replace(run, arm=(by_model and run.model) or default_arm) for run in runs]
    found.runs += _first_named_first(runs, text) if problems else runs
    found.reports += reports
    found.problems += [Problem(path, mask(message)) for message in problems]


def _first_named_first(runs: list[Run], text: str) -> list[Run]:
    """The first run decides which arm is A. Where bad rows were left out, the arm that the text names first leads."""

    def place(arm: str) -> int:
        cell = re.search(rf'(?:^|[,;|\t"]) *{re.escape(arm)} *(?:[,;|\t"\r]|$)', text, re.I | re.M)
        return cell.start() if cell else len(text)

    if len(arms := arm_names(runs)) != 2:
        return runs
    first = min(arms, key=place)
    position = next(position for position, run in enumerate(runs) if run.arm == first)
    return [runs[position], *runs[:position], *runs[position + 1 :]]


def _parse(path: Path, text: str, names: dict[str, str]) -> tuple[list[Run], list[SelfReport], list[str]]:
    text = _FENCE.sub("", re.sub(r"\r\n?", "\n", text))
    headed = bool(blocks.HEADING.search(text))
    table = None
    if text.lstrip().startswith(("{", "[", "//", "/*")):
        try:
            table = json_rows.parse_rows(path, text)
        except Unreadable:
            if not headed:
                raise
        if table and table.has("role"):
            return [], *reports_in(text.split("\n"), path.name)
    if table is None or not any(map(table.has, run_rows.COLUMNS["task"])):
        reports, problems = blocks.find_reports(text, path.name)
        if reports or problems:
            return [], reports, problems
        table = table or parse_table(path, text, (*model.FIELDS, *run_rows.KNOWN))
    if table is None or not any(map(table.has, run_rows.COLUMNS["task"])):
        if headed:
            raise Unreadable(path, f"it has no filled-in {model.HEADING} block. The blank template is not a run")
        raise Unreadable(path, f"it has no {model.HEADING} block, and no table of runs with a task or task_id column")
    return _from_table(table, path.name, names, headed)


def _from_table(
    table: Table, name: str, names: dict[str, str], headed: bool
) -> tuple[list[Run], list[SelfReport], list[str]]:
    runs, reports, problems = [], [], list(table.skipped)
    self_reported = any(map(table.has, _OF_SELF_REPORTS))
    for row in table.rows:
        source = f"{name}, line {row.line}"
        try:
            if not self_reported:
                runs += run_rows.runs_of(row, source)
                names.update(run_rows.spellings(row) | names)
            elif not (headed and blocks.Block.of(row).is_template):
                reports.append(model.from_row(row, source))
        except BadRow as error:
            problems.append(str(error))
    return runs, reports, problems
