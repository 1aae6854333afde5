"""Export report: of the pending plan, or of a change that has been applied."""

from collections.abc import Mapping, Sequence

from PySide6.QtWidgets import QCheckBox, QRadioButton, QWidget

from tare.core.changes.journal import Entry
from tare.core.formats.secrets import mask
from tare.core.history.history import History
from tare.core.report.document import Document, Section
from tare.core.report.sources import change_report, plan_report
from tare.gui.kit import numbers
from tare.gui.kit.dialogs import Dialog
from tare.gui.kit.export import export_document
from tare.gui.kit.layout import add, column
from tare.gui.kit.text import Label
from tare.gui.session import Session


def export_report(
    parent: QWidget, session: Session, entry: Entry | None, extra: Sequence[Section] = (), full: bool = False
) -> None:
    """Without an entry, of the plan."""
    bench, plan, read, workload = session.bench, session.plan, session.history.history, session.outlook.typed_workload
    assert bench

    def build() -> Document:
        host_id = entry.host if entry else bench.host.id
        history = read if read and host_id == bench.host.id else History.load(bench.setup.machine, host_id)
        if entry:
            return change_report(bench, entry, workload=workload, extra=extra, history=history, here=True)
        return plan_report(bench, plan, workload=workload, extra=extra, history=history)

    export_document(parent, session, "tare-report", build, full)


class ReportDialog(Dialog):
    """`last` is the newest change in force. `offers` are other pages' sections, by the page's title."""

    def __init__(
        self, parent: QWidget, session: Session, last: Entry | None, offers: Mapping[str, Sequence[Section]]
    ) -> None:
        pending = len(session.plan.intents) if session.plan else 0
        text = (
            "One page, fit to send: before and after, what changed, and the weekly saving. "
            "It names your items but holds none of their text. Save it as HTML, PDF, Markdown, CSV or JSON."
        )
        super().__init__(parent, "Export report", text, width=520)
        self.planned = QRadioButton(
            f"The {numbers.plural(pending, 'pending change')}" if pending else "The baseline as it is"
        )
        self.applied = QRadioButton("The last applied change")
        self.body.setSpacing(8)
        add(self.body, self.planned)
        if last:
            about = Label(f"{mask(last.title)} ({numbers.moment(last.at)})", "caption", wrap=True)
            about.setContentsMargins(24, 0, 0, 0)
            add(self.body, self.applied, about)
        (self.applied if last and not pending else self.planned).setChecked(True)
        self.extras = {title: QCheckBox(f"Include the {title} page") for title in offers}
        self.full = QCheckBox("Full report: every item, and how each figure is known")
        for box in self.extras.values():
            box.setEnabled(False)
            self.full.toggled.connect(box.setEnabled)
        add(self.body, 6, self.full, column(*self.extras.values(), gap=8, margins=(24, 0, 0, 0)))
        self.add_buttons("Save as…")

        def save() -> None:
            full = self.full.isChecked()
            chosen = [title for title, box in self.extras.items() if full and box.isChecked()]
            extra = [section for title in chosen for section in offers[title]]
            export_report(parent, session, last if self.applied.isChecked() else None, extra, full)

        self.accepted.connect(save)
