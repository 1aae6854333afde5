"""Refuses an arm whose copy would not send what its profile says. It costs nothing: the request goes to a recorder."""

from collections.abc import Iterator
from dataclasses import replace as replace_fields

from msgspec.structs import replace

from tare.core.experiments.running.proposal import HOST_ID, ArmPlan, trial
from tare.core.experiments.wording import listed
from tare.core.formats.secrets import mask
from tare.core.formats.view import View
from tare.core.hosts.kit.weighing import weigh
from tare.core.hosts.registry import get_host
from tare.core.model.baseline import Baseline
from tare.core.model.errors import TareError
from tare.core.model.items import Item, Kind, Scope
from tare.core.model.machine import Setup
from tare.core.model.progress import Progress
from tare.core.probe.trial import Staging
from tare.core.verify import Consent, Verification, verify

# The recorder's run has no sign-in, so servers and the host's own tools may be missing from it with no fault.
_ALWAYS_SENT = (Kind.RULE, Kind.MEMORY, Kind.SKILL, Kind.COMMAND, Kind.AGENT)


def check_arm(stage: Staging, plan: ArmPlan, progress: Progress) -> None:
    """The user has confirmed the servers and hooks by now, so they start here too."""
    host, view = get_host(HOST_ID), View()
    with stage.fresh(plan) as setup:
        copied = weigh(host, view, setup)
        faults = list(_of_programs(plan.baseline, copied))
        if not faults:
            paths = {item.path for item in copied.items}
            items = [
                replace(item, path=moved) if (moved := stage.path_of(item)) in paths else item
                for item in plan.baseline.items
            ]
            expected = replace_fields(plan.baseline, items=tuple(items))
            found = verify(host, view, setup, expected, Consent(hooks=True, servers=True), progress)
            faults = [*_of_request(expected, found), *_of_effort(plan, setup, copied, progress)]
    if faults:
        raise TareError(mask(f"{plan.arm.name} is not what it should be, so nothing was spent: {listed(faults)}."))


def _of_effort(plan: ArmPlan, setup: Setup, copied: Baseline, progress: Progress) -> Iterator[str]:
    """Claude Code takes the flag for any model, and says nothing where the model has no such effort."""
    if plan.arm.effort:
        model, effort = trial().effort_sent(setup, copied, plan.flags, progress)
        if effort != plan.arm.effort:
            yield f"{model} is not asked for {plan.arm.effort} effort"


def _of_programs(planned: Baseline, copied: Baseline) -> Iterator[str]:
    def starts(item: Item) -> bool:
        return item.enabled and item.kind in (Kind.MCP_SERVER, Kind.HOOK) and item.scope is not Scope.ACCOUNT

    wanted, found = ({item.name for item in baseline.items if starts(item)} for baseline in (planned, copied))
    yield from (f"{name} would start, which you have not confirmed" for name in sorted(found - wanted))
    yield from (f"{name} would not start" for name in sorted(wanted - found))


def _of_request(expected: Baseline, found: Verification) -> Iterator[str]:
    """Sizes may differ, as the copy's paths are longer. What is sent at all may not."""
    for difference in found.differences:
        item = expected.by_id.get(difference.id or "")
        if item is None:
            if difference.name.startswith("file "):
                yield f"the {difference.name} is sent, and is no part of it"
        elif not item.enabled and item.kind is not Kind.SYSTEM and difference.recorded_chars:
            yield f"{item.name} is still sent"
        elif item.kind in _ALWAYS_SENT and not item.fixed and not difference.recorded_chars:
            yield f"{item.name} is missing from its request"
