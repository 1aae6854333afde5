from PySide6.QtCore import QObject, QTimer
from shiboken6 import delete

from tare.gui.kit import steps
from tests.support.gui import settle


def counting(heard, name):
    for number in (1, 2):
        heard.append(f"{name}{number}")
        yield from steps.pause()


def test_steps_run_in_turn_and_events_get_through_at_a_pause(qapp):
    owner, heard = QObject(), []

    def first():
        QTimer.singleShot(0, lambda: heard.append("event"))
        yield from counting(heard, "a")

    steps.run(owner, first())
    steps.run(owner, counting(heard, "b"))
    assert heard == []
    settle()
    assert heard == ["a1", "event", "a2", "b1", "b2"]


def test_steps_end_with_their_owner(qapp):
    gone, other, heard = QObject(), QObject(), []

    def doomed():
        delete(gone)
        yield from counting(heard, "a")

    steps.run(gone, doomed())
    steps.run(other, counting(heard, "b"))
    settle()
    assert heard == ["a1", "b1", "b2"]


def test_an_error_is_raised_and_holds_up_no_other_steps(qtbot):
    owner, heard = QObject(), []
    with qtbot.captureExceptions() as raised:
        steps.run(owner, (1 / 0 for _ in range(1)))
        steps.run(owner, counting(heard, "b"))
        settle()
    assert ([kind for kind, *_ in raised], heard) == ([ZeroDivisionError], ["b1", "b2"])
