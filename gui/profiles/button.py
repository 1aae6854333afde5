"""Apply, save, share and delete profiles, and see how far the switches have drifted."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QWidget

from tare.core.advice import profiles
from tare.core.advice.profiles import Profile, Standing
from tare.core.changes.journal import Entry
from tare.core.model.intents import Switch
from tare.core.workbench import Workbench
from tare.gui.kit import numbers
from tare.gui.kit.dialogs import ask_text, choose_files, choose_target, confirm
from tare.gui.kit.jobs import Job
from tare.gui.kit.layout import row
from tare.gui.kit.text import button, literal, tip
from tare.gui.profiles.preview import ProfilePreview
from tare.gui.session import Session

_LONGEST_LABEL_PIXELS = 110


class ProfileButton(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._standing = Standing()
        self._job: Job | None = None
        self._awaited: tuple[str, profiles.Difference] | None = None
        self.button, self.menu = button("Profile"), QMenu(self)
        self.button.setMenu(self.menu)
        self.setLayout(row(self.button))
        session.scanned.connect(self._look)
        session.opened.connect(self._look)
        session.applied.connect(self._applied)
        self._look()

    def _look(self) -> None:
        self.setEnabled(self._session.plan is not None)
        if self._job:
            self._job.cancel()
        if (bench := self._session.bench) and self._session.plan:
            self._job = Job(self, lambda _: profiles.standing(bench), self._show, self._warn)
        else:
            self._show(Standing())

    def _applied(self, entry: Entry | None) -> None:
        awaited, self._awaited = self._awaited, None
        if awaited and entry and awaited[1].carried_out_by(entry):
            self._activate(awaited[0])

    def _activate(self, name: str) -> None:
        self._session.change(lambda bench: profiles.set_active(bench, name), lambda _: self._look())

    def _show(self, standing: Standing) -> None:
        self._standing = standing
        name = self.fontMetrics().elidedText(
            standing.active or "Profile", Qt.TextElideMode.ElideRight, _LONGEST_LABEL_PIXELS
        )
        self.button.setText(literal(f"{name}{' •' if standing.drift else ''}    "))
        drift = (
            f"{numbers.plural(len(standing.drift), 'item')} drifted from {standing.active}" if standing.drift else ""
        )
        self.button.setToolTip(tip(drift or "Named sets of switches"))
        self.menu.clear()
        for each in standing.names:
            entry = self.menu.addAction(literal(each), partial(self.preview, each))
            entry.setCheckable(True)
            entry.setChecked(each == standing.active)
        if drift and standing.active:
            self.menu.addAction(literal(f"{drift}…"), partial(self.preview, standing.active))
        self.menu.addSeparator()
        self.menu.addAction("&Save these switches as…", self._ask_name)
        self.menu.addAction("&Import…", self._ask_file)
        for title, act in (("&Export", self._ask_target), ("&Delete", self._ask_to_delete)):
            submenu = self.menu.addMenu(title)
            submenu.setEnabled(bool(standing.names))
            for each in standing.names:
                submenu.addAction(literal(each), partial(act, each))
        self.menu.addSeparator()
        self.menu.addAction("&Restore everything Tare switched off", self._restore)

    def preview(self, name: str) -> None:
        if bench := self._session.bench:
            Job(
                self,
                lambda _: profiles.difference(bench, self._load(bench, name)),
                partial(self._offer, name),
                self._warn,
            )

    def _offer(self, name: str, difference: profiles.Difference) -> None:
        preview = ProfilePreview(self.window(), name, difference)
        preview.accepted.connect(lambda: self._take(name, difference))
        preview.open()

    def _take(self, name: str, difference: profiles.Difference) -> None:
        if difference.plan.actions:
            self._awaited = (name, difference)
            self._session.add(difference.plan.intents, review=True)
        else:
            self._activate(name)

    def _ask_name(self) -> None:
        text = "It holds which items are on and off, pending ticks included. A profile of the same name is replaced."
        ask_text(self.window(), "Save a profile", text, "Save", self._save, self._standing.active or "")

    def _save(self, name: str) -> None:
        self._session.change(lambda bench: profiles.save_current(bench, name), lambda _: self._done(f"Saved {name}."))

    def _ask_file(self) -> None:
        choose_files(self.window(), "Import a profile", "Profiles (*.toml);;All files (*)", self._import)

    def _import(self, paths: list[Path]) -> None:
        for path in paths:
            self._session.change(
                partial(self._imported, path),
                lambda profile: self._done(f"Imported {profile.name}, for {profile.host}. It is not applied yet."),
            )

    def _ask_target(self, name: str) -> None:
        choose_target(
            self.window(), "Export a profile", "tare-profile", [("TOML", "toml")], partial(self._export, name)
        )

    def _export(self, name: str, path: Path) -> None:
        self._session.change(
            lambda bench: profiles.export_profile(self._load(bench, name), path, bench.setup.machine.home),
            lambda left_out: self._done(profiles.exported(path, left_out)),
        )

    def _ask_to_delete(self, name: str) -> None:
        confirm(
            self.window(), f"Delete {name}?", "The switches stay as they are.", "Delete", partial(self._delete, name)
        )

    def _delete(self, name: str) -> None:
        self._session.change(
            lambda bench: profiles.delete_profile(bench.setup.machine, bench.host.id, name),
            lambda _: self._done(f"Deleted {name}."),
        )

    def _restore(self) -> None:
        self._session.change(Workbench.restoring, self._restoring)

    def _restoring(self, switches: list[Switch]) -> None:
        if switches:
            self._session.add(switches, review=True)
        else:
            self._session.notify("Tare has nothing switched off for this host.")

    def _done(self, sentence: str) -> None:
        self._session.notify(sentence, "good")
        self._look()

    def _warn(self, message: str) -> None:
        self._session.notify(message, "warning")

    @staticmethod
    def _imported(path: Path, bench: Workbench) -> Profile:
        return profiles.import_profile(bench.setup.machine, path)

    @staticmethod
    def _load(bench: Workbench, name: str) -> Profile:
        return profiles.load_profile(bench.setup.machine, bench.host.id, name)
