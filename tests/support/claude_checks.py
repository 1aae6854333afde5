"""Sets Tare's baseline beside the request of the real Claude Code."""

import json
import os
import random
from dataclasses import dataclass

from msgspec.structs import replace

from tare.core.hosts.claude_code.host import HOST
from tare.core.mcp.cache import store_listing
from tare.core.model.intents import Reach, State, Switch
from tare.core.model.items import Kind, Scope, Trait
from tare.core.model.machine import Machine, Mode, Setup
from tare.core.model.servers import Listing
from tare.core.workbench import Workbench
from tests.support import claude, npm
from tests.support.claude_setups import generate


class Pair:
    """Tare and one version of the real program, on the same home."""

    def __init__(self, home, project, version=claude.VERSIONS[0], env=None, model=None, mode=Mode.HEADLESS, added=()):
        self.options = {
            "version": version,
            "env": env or {},
            "model": model,
            "mode": mode,
            "flags": [f"--add-dir={folder}" for folder in added],
        }
        own = {"TARE_CLAUDE": str(npm.claude(version)), "TARE_SYSTEM_ROOT": str(home.parent / "system")}
        self.setup = Setup(
            Machine(home, {**own, "PATH": os.environ["PATH"], **(env or {})}), project, model, mode, None, tuple(added)
        )
        self.bench = Workbench(HOST, self.setup)
        self.bench.refresh()
        for server in self.bench.baseline.servers:
            if "mcp_server.py" in " ".join(server.args):
                offer = json.loads(server.args[-1])
                store_listing(self.setup.machine, server, Listing(tuple(offer["tools"]), offer.get("instructions", "")))
        self.bench.refresh()

    def request(self):
        """On a busy machine the servers may not have connected in time, which is not what is being checked."""
        for pause in (4, 15, 45):
            pieces = claude.pieces(
                claude.capture(self.setup.machine.home, self.setup.project, pause=pause, **self.options)
            )
            if "connecting" not in pieces:
                break
        return pieces


def size(pieces):
    return sum(map(len, pieces.values()))


def configured(baseline):
    """The items that come from the user's files, with the words that the host adds to one of them."""
    own = {item.id for item in baseline.items if item.scope is not Scope.BUILTIN}
    return [item for item in baseline.items if item.chars and (item.id in own or item.parent in own)]


def added_by_setup(pieces, baseline):
    """All but the pieces that an empty home has too. What no built-in item accounts for counts as the setup's."""
    built_in = {f"{item.kind}:{item.name}" for item in baseline.items if item.fixed and item.chars}
    kinds = ("file:", "skill:", "agent:", "tool:mcp__", "deferred:mcp__", "servers", "hooks", "style")
    return {key: text for key, text in pieces.items() if key.startswith(kinds) and key not in built_in}


def differences(baseline, pieces):
    """Both ways: what Tare says is sent and is not, then what the setup added that Tare does not list."""
    left, found = added_by_setup(pieces, baseline), []
    for item in sorted(configured(baseline), key=lambda item: -item.chars):
        if item.text is None or (item.id.endswith(":main-agent") and item.text in pieces["prompt"]):
            continue
        bare = replace(item, text=item.text.rstrip("\n"))
        if key := next((key for key, piece in left.items() if bare.find_in(piece)), None):
            place = bare.find_in(left[key])
            left[key] = left[key][: place.start] + left[key][place.stop :]
        else:
            found.append(f"not sent: {item.id}: {item.text[:300]!r}")
    # The host's own words after a memory index that it cut, and around an output style.
    rest = {key: text.partition("WARNING: MEMORY.md")[0].strip("\n> ") for key, text in left.items() if key != "style"}
    return found + [f"not listed: {key}: {text[:300]!r}" for key, text in rest.items() if text]


@dataclass
class Outcome:
    """Sizes are characters. Each pair is Tare's figure, then the request's."""

    baseline: object
    pieces: dict
    configured: tuple[int, int]
    saving: tuple[int, int]
    switches: list[str]
    faults: list[str]


def check_generated(seed, home, version):
    """Weighs a generated setup, then applies a plan drawn from the same seed and records the request again."""
    made = generate(seed, home)
    pair = Pair(home, made.project, version, made.env, made.model)
    before, pieces = pair.bench.baseline, pair.request()
    pair.bench.refresh()
    refusals = pair.bench.add(drawn_switches(random.Random(seed), before))
    plan = pair.bench.plan
    pair.bench.apply()
    pieces_after = pair.request()
    # An output style also changes a sentence of the system prompt.
    reworded = len(pieces["prompt"]) - before.by_id["system:builtin:prompt"].chars if "style" in pieces else 0
    return Outcome(
        baseline=before,
        pieces=pieces,
        configured=(sum(item.chars for item in configured(before)), size(added_by_setup(pieces, before)) + reworded),
        saving=(plan.before.total_chars - plan.after.total_chars, size(pieces) - size(pieces_after)),
        switches=[switch.item_id for switch in plan.intents],
        faults=[
            *differences(before, pieces),
            *(f"refused: {refusal}" for refusal in refusals),
            *(f"after the plan, {fault}" for fault in differences(plan.after, pieces_after)),
        ],
    )


def drawn_switches(draw, baseline):
    usable = [item for item in baseline.items if item.enabled and item.switchable]
    own = [item for item in usable if not item.fixed]
    built_in = [item for item in usable if item.fixed and Trait.ESSENTIAL not in item.traits]
    # One of each kind first, or the many skills would crowd out the rest.
    chosen = [
        draw.choice(same) for kind in Kind if (same := [i for i in own if i.kind is kind]) and draw.random() < 0.6
    ]
    chosen += draw.sample(own, min(len(own), 3)) + draw.sample(built_in, draw.randint(0, 2))
    return [
        Switch(
            item.id,
            State.MANUAL if Trait.CAN_BE_MANUAL in item.traits and draw.random() < 0.3 else State.OFF,
            draw.choice(list(Reach)),
        )
        for item in {item.id: item for item in chosen}.values()
    ]
