"""One measured run of a window, for window.py. It imports next to nothing before the window is up."""

import sys
import time

STARTED = float(sys.argv[2])


def now():
    return time.time() - STARTED, time.process_time()


def when_painted(widget, then):
    """Calls back once, when the paint that comes next has ended."""
    from PySide6.QtCore import QEvent, QObject, QTimer

    class Filter(QObject):
        def eventFilter(self, watched, event):
            if event.type() == QEvent.Type.Paint:
                watched.removeEventFilter(self)
                QTimer.singleShot(0, then)
            return False

    widget.installEventFilter(Filter(widget))


def run_until(widget):
    from PySide6.QtCore import QEventLoop

    loop = QEventLoop()
    when_painted(widget, loop.quit)
    loop.exec()
    return now()


def pause(milliseconds):
    from PySide6.QtCore import QEventLoop, QTimer

    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


def until(condition):
    while not condition():
        pause(5)


class Pulse:
    """The longest time between two beats of a fast timer: how long the GUI thread was held."""

    def __init__(self):
        from PySide6.QtCore import QTimer

        self.last, self.longest = (time.perf_counter(), time.thread_time()), (0, 0)
        self.timer = QTimer(interval=5)
        self.timer.timeout.connect(self.beat)
        self.timer.start()

    def beat(self):
        last, self.last = self.last, (time.perf_counter(), time.thread_time())
        self.longest = [max(self.longest[side], self.last[side] - last[side]) for side in (0, 1)]

    def stop(self):
        self.timer.stop()
        return self.longest


def bare():
    from PySide6.QtWidgets import QApplication, QMainWindow

    QApplication([])
    window = QMainWindow()
    window.resize(1280, 720)
    window.show()
    return {"shown": run_until(window)}


def tare():
    from tare.core.model.machine import Machine
    from tare.gui.launch import Request, start_qt

    start_qt()
    from tare.gui.window import MainWindow

    window = MainWindow(Machine.detect(), Request())
    window.resize(1280, 720)
    window.show()
    found, pulse = {"shown": run_until(window)}, Pulse()
    until(lambda: window.workspace and "baseline" in window.workspace.pages)

    from tare.gui.kit.jobs import busy

    page, session = window.workspace.pages["baseline"], window.workspace.session
    until(page.isVisible)
    page.tree.viewport().update()
    found["figures"] = run_until(page.tree.viewport())
    until(lambda: page.headline.bars)
    page.headline.bars.viewport().update()
    found["filled"] = run_until(page.headline.bars.viewport())
    until(lambda: session.outlook.findings and not busy())
    found["complete"] = now()
    pause(300)
    found["held_starting"] = pulse.stop()
    found["tick"], found["tick_at_once"] = tick(page, session, busy, True), tick(page, session, busy, False)
    pulse = Pulse()
    use(page, session, busy)
    found["held_working"] = pulse.stop()
    pulse = Pulse()
    visit(window.workspace, busy)
    found["held_opening"] = pulse.stop()
    pause(1000)
    until(lambda: not busy())
    before = time.process_time()
    pause(3000)
    found["idle"] = [time.process_time() - before]

    import resource

    found["memory"] = [resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024]
    found["items"] = [len(session.baseline.items)]
    window.close()
    return found


def tick(page, session, busy, pointing):
    import statistics

    from PySide6.QtCore import QEventLoop, Qt
    from PySide6.QtTest import QTest

    times, ends, loop = [], [], QEventLoop()

    def await_paint():
        when_painted(page.tree.viewport(), lambda: (ends.append(now()), loop.quit()))

    session.planned.connect(await_paint)
    shown = page.tree.rows.shown
    for key in shown["/user/SKILLS"][:10] + shown["/user/RULES"][:10]:
        page.tree.scrollTo(page.tree.rows.index_of(key))
        if pointing:
            page.reveal(key)
            QTest.mouseMove(page.tree.viewport(), page.tree.box_of(key))
        pause(100)
        until(lambda: not busy())
        pause(20)
        ends.clear()
        start = now()
        QTest.mouseClick(page.tree.viewport(), Qt.MouseButton.LeftButton, pos=page.tree.box_of(key))
        if not ends:  # The click itself handles events, and may have seen it through.
            loop.exec()
        times.append([end - begun for end, begun in zip(ends.pop(), start, strict=True)])
    assert len(session.plan.intents) == 20
    session.planned.disconnect(await_paint)
    session.discard()
    return [statistics.median(side) for side in zip(*times, strict=True)]


def use(page, session, busy):
    from PySide6.QtCore import Qt

    for step in (
        lambda: page.tree.rows.toggled.emit("agent:user:agent-0"),
        lambda: page.search.setText("s"),
        lambda: page.search.setText("skill-1"),
        page.search.clear,
        lambda: page.tree.sortByColumn(0, Qt.SortOrder.AscendingOrder),
        page.tree.scrollToBottom,
        session.refresh,
        lambda: page.tree.rows.toggled.emit("/user/AGENTS"),
        session.discard,
    ):
        step()
        pause(100)
        until(lambda: not busy())


def visit(workspace, busy):
    from tare.gui.pages import PAGES

    for name in PAGES:
        workspace.show_page(name)
        pause(100)
        until(lambda: not busy())
    workspace.show_page("usage")
    tabs = workspace.pages["usage"].tabs
    for tab in range(tabs.count()):
        tabs.setCurrentIndex(tab)
        pause(100)
        until(lambda: not busy())


if __name__ == "__main__":
    result = {"bare": bare, "tare": tare}[sys.argv[1]]()

    import json

    print(json.dumps(result))
