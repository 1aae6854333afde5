"""Changes that the host has overtaken, or will: what Status says of them, and how they are made again."""

from contextlib import suppress

from tare.core.model.baseline import Notice
from tare.core.model.errors import TareError, Unreadable
from tare.core.model.intents import State, Switch
from tare.core.workbench import Workbench


def notices_of(bench: Workbench) -> list[Notice]:
    return bench.host.notices(bench.view, bench.setup, bench.baseline, _held(bench))


def passing_tokens(bench: Workbench) -> int:
    """What each request would gain if the host brought back today all that it will."""
    off = [key for key in _held(bench) if bench.host.comes_back(key) and not bench.baseline.by_id[key].enabled]
    return -bench.preview(Switch(key, State.ON) for key in off).tokens_saved if off else 0


def mend(bench: Workbench, notice: Notice) -> None:
    """Applies the notice's changes alone: the pending plan stays pending."""
    apart = Workbench(bench.host, bench.setup)
    apart.refresh()
    if refusals := apart.add(notice.intents):
        raise TareError("\n".join(refusal.reason for refusal in refusals))
    apart.apply()
    bench.refresh()


def _held(bench: Workbench) -> list[str]:
    with suppress(Unreadable):  # Status names a damaged journal among its problems.
        switched = {action.item_id for action in bench.journal.switched(bench.host.id)}
        return [item.id for item in bench.baseline.items if item.id in switched and bench.holders(item)]
    return []
