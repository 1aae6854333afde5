"""From a host's description of its items to figures that add up."""

from dataclasses import replace as replace_fields
from functools import lru_cache
from itertools import chain

from msgspec.structs import replace

from tare.core.formats.environment import unnoted
from tare.core.formats.secrets_finding import in_environment, in_server
from tare.core.formats.secrets_known import KNOWN
from tare.core.formats.view import View
from tare.core.hosts.protocol import Host
from tare.core.model import limits
from tare.core.model.baseline import Baseline
from tare.core.model.errors import TareError
from tare.core.model.intents import State
from tare.core.model.items import BLANK, Basis, Item
from tare.core.model.machine import Setup
from tare.core.tokens import Counter, counter_for


def weigh(host: Host, view: View, setup: Setup) -> Baseline:
    if setup.agent is not None and not host.weighs_subagents:
        raise TareError(f"Tare weighs only the main conversation of {host.title}, not its subagents.")
    if setup.added_folders and not host.adds_folders:
        raise TareError(f"Tare does not weigh {host.title} with added folders.")
    found = host.scan(view, setup)
    if len(found.items) > limits.ITEMS:
        raise TareError(f"This setup has {len(found.items):,} items. Tare weighs up to {limits.ITEMS:,}.")
    _note_secrets(found, setup)
    counter = counter_for(found.model, setup.machine)
    enabled: dict[str, bool] = {}
    sent: dict[str, str] = {}
    for item in found.items:
        if item.id in enabled:
            raise ValueError(f"{host.id} gave the id {item.id!r} twice")
        on = enabled[item.id] = (
            item.enabled and item.state is State.ON and (item.parent is None or enabled[item.parent])
        )
        if on and item.text is not None and item.tokens is None:
            sent[item.id] = _with_words(item.heading) + item.text if item.heading else item.text
    later = [item.on_demand_text for item in found.items if item.on_demand_text and item.on_demand_tokens is None]
    counter.prepare(sent.values(), later)
    items = tuple(_weighed(item, enabled[item.id], sent.get(item.id), counter) for item in found.items)
    counter.save()
    caveats = (*found.caveats, counter.caveat) if counter.caveat else found.caveats
    return replace_fields(found, items=items, caveats=caveats)


def _note_secrets(found: Baseline, setup: Setup) -> None:
    """The view has seen the files. Only now are their variables expanded, and the ids known."""
    variables = unnoted(setup.machine.env)
    KNOWN.learn(in_environment(variables), tuple(variables.items()))
    for server in found.servers:
        KNOWN.learn(in_server(server), server)
    KNOWN.spare(chain((str(setup.project), found.model), (item.id for item in found.items)))


def _weighed(item: Item, enabled: bool, uncounted: str | None, counter: Counter) -> Item:
    tokens, chars, basis, on_demand = item.tokens, item.chars, item.basis, item.on_demand_tokens
    if on_demand is None and item.on_demand_text is not None:
        on_demand = counter.estimate(item.on_demand_text)
    if not enabled:
        tokens = chars = 0
        basis = Basis.COUNTED if basis is Basis.UNKNOWN else basis
    elif item.text is not None:
        chars = len(item.heading) + len(item.text) if chars is None else chars
        if uncounted is not None:
            tokens = counter.count(uncounted)
            basis = Basis.ESTIMATED if tokens and not counter.exact else basis
    elif tokens is None:
        basis = Basis.UNKNOWN
    return replace(item, enabled=enabled, tokens=tokens, chars=chars, basis=basis, on_demand_tokens=on_demand)


@lru_cache(maxsize=limits.ITEMS)
def _with_words(heading: str) -> str:
    """Plain words of the same length count within a few tokens of the host's own."""
    return heading.replace(BLANK * 5, "word ").replace(BLANK, "")
