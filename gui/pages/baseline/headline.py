"""The figure that it all comes to, over the Now and After bars."""

from concurrent.futures import Executor
from importlib import import_module
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QSizePolicy, QWidget

from tare.core.changes.plan import Plan
from tare.core.costs.projection import Workload, project
from tare.core.hosts.kit.anchor import is_approximate
from tare.core.model.baseline import Baseline
from tare.core.model.items import Layer
from tare.core.presenting.outline import known
from tare.core.report.palette import LAYER_COLOURS
from tare.gui.kit import numbers
from tare.gui.kit.cards import Card
from tare.gui.kit.icons import Glyph
from tare.gui.kit.jobs import Job
from tare.gui.kit.layout import STRETCH, column, holding, row
from tare.gui.kit.legend import Legend
from tare.gui.kit.text import ElidedLabel, Label, button, tip

_SHORT = {Layer.RULES: "Rules", Layer.SKILLS: "Skills", Layer.PLUGINS: "Plugins"}


class Headline(Card):
    layer_chosen = Signal(object)

    def __init__(self, backlog: Executor, picker: QWidget | None = None) -> None:
        self._backlog = backlog
        self.before, self.after, self._arrow = Label("", "hero"), Label("", "hero"), Glyph("arrow", "faint", 24)
        self.unit, self.change = ElidedLabel("tokens per request", "muted"), Label("", "pill")
        self.parts, self._legend = ElidedLabel("", "muted"), Legend()
        self.unit.setContentsMargins(2, 11, 0, 0)
        self._slot = row()
        names = column(Label("Now", "caption"), Label("After", "caption"), gap=0)
        chart = holding(row(names, (self._slot, 1), gap=10))
        chart.setFixedHeight(2 * (self.parts.fontMetrics().height() + 10))
        self.change.setProperty("large", True)
        figures = row(self.before, self._arrow, self.after, self.unit, STRETCH, self.change)
        below = row(*filter(None, [picker]), (self.parts, 1))
        self._doubt, self.verify = ElidedLabel("", "muted"), button("Verify now…", role="inline")
        self.unmeasured = holding(row(Glyph("warning", "warning", 15), self._doubt, self.verify, STRETCH, gap=6))
        figures.setAlignment(self.change, Qt.AlignmentFlag.AlignVCenter)
        words = (figures, below, self.unmeasured)
        super().__init__(*words, 7, STRETCH, chart, 4, self._legend, gap=0, margins=(18, 6, 16, 9))
        self.unmeasured.hide()
        self.setAccessibleName("Baseline")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.bars: Any = None
        self._loading: Job | None = None
        self._plan: Plan | None = None

    def load_bars(self) -> None:
        """pyqtgraph takes longer to import than all the rest, so the figures do not wait for it."""
        self._loading = self._loading or Job(
            self, lambda _: import_module("tare.gui.pages.baseline.bars"), self._add_bars, executor=self._backlog
        )

    def set_plan(self, plan: Plan, host_title: str) -> None:
        self._plan, before, after = plan, plan.before, plan.after
        pending = bool(plan.actions)
        self.before.set(_total(before), "muted" if pending else "")
        self._arrow.setVisible(pending)
        self.after.set(_total(after) if pending else "")
        change = project(before.total_tokens, after.total_tokens, Workload()).change
        share = numbers.percent(change, True).replace("+<", "<").replace("−<", "<")
        self.change.set(
            f"{numbers.count(-plan.tokens_saved, True)}  ({share})" if pending else "",
            "good" if plan.tokens_saved > 0 else "danger" if plan.tokens_saved < 0 else "muted",
        )
        unknown = after.unknown
        own = known(after.configured_tokens, [item for item in unknown if not item.fixed])
        fixed = known(after.fixed_tokens, [item for item in unknown if item.fixed])
        parts = [
            f"{numbers.count(own)} from your setup",
            f"{numbers.count(fixed)} from {host_title} itself",
        ]
        if unknown:
            parts.append(f"{numbers.plural(len(unknown), 'item')} unknown")
        self.parts.setText("  ·  ".join(parts))
        self._show_unmeasured(before, host_title)
        layers = [layer for layer in Layer if before.tokens_by_layer[layer] or after.tokens_by_layer[layer]]
        self._legend.set_entries([(_SHORT.get(layer, layer.value), LAYER_COLOURS[layer]) for layer in layers])
        if self.bars:
            self.bars.set_tokens(before.tokens_by_layer, after.tokens_by_layer)

    def _show_unmeasured(self, baseline: Baseline, host_title: str) -> None:
        if what := baseline.unmeasured:
            self._doubt.setText(f"{what} has not been measured, so {host_title}'s own part is an estimate.")
            self.verify.setToolTip(tip(f"Run your {host_title} against Tare's recorder, once. It costs nothing."))
        self.unmeasured.setVisible(bool(what))

    def _add_bars(self, module: Any) -> None:
        self.bars = module.LayerBars()
        self.bars.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.bars.setMinimumSize(1, 1)
        self.bars.chosen.connect(self.layer_chosen)
        self._slot.addWidget(self.bars)
        if self._plan:
            self.bars.set_tokens(self._plan.before.tokens_by_layer, self._plan.after.tokens_by_layer)


def _total(baseline: Baseline) -> str:
    return "≈" * is_approximate(baseline) + numbers.count(known(baseline.total_tokens, baseline.unknown))
