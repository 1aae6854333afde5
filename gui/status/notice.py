"""Under the status strip: a change that no longer holds, and the button that makes it again."""

from tare.core.formats.secrets import mask
from tare.core.model.baseline import Notice
from tare.core.workbench import Workbench
from tare.gui.kit.cards import Banner
from tare.gui.kit.text import button
from tare.gui.session import Session


class NoticeBanner(Banner):
    """Shows one notice at a time. The next follows once that is mended."""

    def __init__(self, session: Session) -> None:
        action = button("", lambda: self._mend())
        super().__init__("", "warning", action)
        self.action, self._session = action, session
        self._notice: Notice | None = None

    def offer(self, notices: tuple[Notice, ...]) -> None:
        self._notice = notice = next(iter(notices), None)
        self.action.setText(notice.action if notice else "")
        self.action.setEnabled(True)
        self.set(mask(notice.text) if notice else "", "warning")

    def _mend(self) -> None:
        if (notice := self._notice) is None:
            return

        def work(bench: Workbench) -> str:
            from tare.core.status.notices import mend

            mend(bench, notice)
            return bench.host.takes_effect

        def fail(message: str) -> None:
            self.action.setEnabled(True)
            self._session.warn(message)

        self.action.setEnabled(False)
        self._session.change(work, lambda effect: self._session.notify(f"Done. {effect}", "good"), fail, self)
