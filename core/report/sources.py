"""The before and after report of a pending plan, or of a change that has been applied."""

from collections.abc import Sequence
from datetime import date

from tare.core.changes.journal import Entry
from tare.core.changes.plan import Plan
from tare.core.costs.prices import context_window_of, price_of
from tare.core.costs.projection import ASSUMED_MIX, CacheMix, Workload, project
from tare.core.hosts.registry import get_host
from tare.core.model.baseline import Baseline
from tare.core.model.errors import TareError
from tare.core.report.before_after import before_after
from tare.core.report.document import Document, Section
from tare.core.workbench import Workbench


def plan_report(
    bench: Workbench,
    plan: Plan | None = None,
    *,
    workload: Workload | None = None,
    mix: CacheMix = ASSUMED_MIX,
    notes: Sequence[str] = (),
    extra: Sequence[Section] = (),
) -> Document:
    """Of the pending plan by default. `notes` join the assumptions: where the workload comes from, say."""
    plan = plan or bench.plan
    about = [str(bench.setup.project), bench.setup.mode.value, f"planned on {date.today()}, not applied"]
    return _report(bench, plan.before, plan.after, about, workload, mix, notes, extra)


def change_report(
    bench: Workbench,
    entry: Entry,
    *,
    workload: Workload | None = None,
    mix: CacheMix = ASSUMED_MIX,
    notes: Sequence[str] = (),
    extra: Sequence[Section] = (),
) -> Document:
    """With the figures that were taken when it was applied."""
    figures = bench.journal.figures(entry)
    if figures is None:
        raise TareError(f"There are no figures for “{entry.title}”. Tare keeps them for the latest applied changes.")
    about = [str(entry.project), entry.mode.value, f"applied on {entry.at.astimezone().date()}"]
    return _report(bench, *figures, about, workload, mix, notes, extra)


def _report(
    bench: Workbench,
    before: Baseline,
    after: Baseline,
    about: list[str],
    workload: Workload | None,
    mix: CacheMix,
    notes: Sequence[str],
    extra: Sequence[Section],
) -> Document:
    preferences, host = bench.preferences, get_host(after.host)
    projection = project(
        before.total_tokens,
        after.total_tokens,
        workload or preferences.workload or Workload(),
        after.context_window or context_window_of(after.model),
        preferences.prices.get(after.model) or price_of(after.model),
        mix,
    )
    if after.model in preferences.prices:
        notes = [*notes, "The price is one that you entered."]
    subtitle = " · ".join([f"{host.title} {after.version or ''}".strip(), after.model, *about[not host.has_projects :]])
    return before_after(before, after, projection, subtitle, notes, extra)
