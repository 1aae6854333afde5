"""Export report: of the pending plan, or of a change that has been applied."""

from collections.abc import Mapping, Sequence

from PySide6.QtWidgets import QCheckBox, QRadioButton, QWidget

from tare.core.changes.journal import Entry
from tare.core.formats.secrets import mask
from tare.core.report.document import Document, Section
from tare.core.report.sources import change_report, plan_report
from tare.gui.kit import numbers
from tare.gui.kit.dialogs import Dialog
from tare.gui.kit.export import export_document
from tare.gui.kit.layout import add
from tare.gui.kit.text import Label
from tare.gui.session import Session


def export_report(parent: QWidget, session: Session, entry: Entry | None, extra: Sequence[Section] = ()) -> None:
    """Without an entry, of the plan."""
    bench, plan, outlook = session.bench, session.plan, session.outlook
    assert bench

    def build() -> Document:
        workload, mix, notes = outlook.workload, outlook.mix, [f"Prompts and turns: {outlook.source}"]
        if entry:
            return change_report(bench, entry, workload=workload, mix=mix, notes=notes, extra=extra)
        return plan_report(bench, plan, workload=workload, mix=mix, notes=notes, extra=extra)

    export_document(parent, session, "tare-report", build)


class ReportDialog(Dialog):
    """`last` is the newest change in force. `offers` are other pages' sections, by the page's title."""

    def __init__(
        self, parent: QWidget, session: Session, last: Entry | None, offers: Mapping[str, Sequence[Section]]
    ) -> None:
        pending = len(session.plan.intents) if session.plan else 0
        text = (
            "Before and after, by layer and by item, with the projection and how each figure is known. "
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
        for box in self.extras.values():
            box.setChecked(True)
        add(self.body, 2, *self.extras.values())
        self.add_buttons("Save as…")

        def save() -> None:
            extra = [section for title, box in self.extras.items() if box.isChecked() for section in offers[title]]
            export_report(parent, session, last if self.applied.isChecked() else None, extra)

        self.accepted.connect(save)
