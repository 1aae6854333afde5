"""Measures the text of Claude Code's own that only some setups bring in. Each start shows several such pieces."""

import dataclasses
import json
import re
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from typing import Any

from tare.core.hosts.claude_code.launch import Launch
from tare.core.hosts.claude_code.request import ADDED_FOLDERS, DEAD_SERVERS, PLAN_MODE, Pieces, cut, in_auto_mode
from tare.core.hosts.claude_code.sizes import (
    AGENT_ENVIRONMENT,
    BUILT_IN_STYLES,
    NAMED_AGENTS,
    NO_EDITING,
    OPENING,
    REWORDING,
    Size,
    Sizes,
    without_paths,
)
from tare.core.model.machine import Mode
from tare.core.model.progress import Progress
from tare.core.probe.mirror import empty_repository

_BODY = "Five."
_AGENT = f"---\nname: own\ndescription: Six.\ntools: Agent(own), SendMessage, Bash\n---\n{_BODY}"

EmptyHome = Callable[[str, Mode, Mapping[str, Any]], AbstractContextManager[Launch]]


def measure_extras(home: EmptyHome, sizes: Sizes, count: Callable[[str], int], progress: Progress) -> dict[str, Size]:
    def start(settings: dict[str, Any], with_others: bool = False) -> Pieces:
        # Only a headless start waits for its servers.
        with home(sizes.model, Mode.HEADLESS if with_others else sizes.mode, settings) as launch:
            config = launch.state.parent
            empty_repository(launch.project)
            (config / "agents").mkdir()
            (config / "agents" / "own.md").write_text(_AGENT, encoding="utf-8")
            if with_others:
                dead = json.dumps({"mcpServers": {"one": {"command": str(config / "absent")}}})
                launch = dataclasses.replace(
                    launch, flags=[*launch.flags, f"--mcp-config={dead}", f"--add-dir={config}"]
                )
            pieces = cut(launch.first_request(progress))
            return {key: text.replace(str(config), "") for key, text in pieces.items()}

    def size(text: str) -> Size:
        return Size(len(text), count(text))

    first, second, *rest = BUILT_IN_STYLES
    planning = start({"outputStyle": first, "permissions": {"defaultMode": "plan"}})
    others = start({"outputStyle": second}, with_others=True)
    styled = {first: planning, second: others, **{name: start({"outputStyle": name}) for name in rest}}
    led = start({"agent": "own"})
    found = {
        **{f"style:{name}": size(pieces.get("style", "")) for name, pieces in styled.items()},
        REWORDING: size(styled[rest[-1]]["prompt"]).plus(sizes.parts["prompt"], -1),
        PLAN_MODE: size(planning.get(PLAN_MODE, "")),
        ADDED_FOLDERS: size(others.get(ADDED_FOLDERS, "").rpartition("\n")[0]),
        DEAD_SERVERS: size(re.sub(r"\none \(.*", "", others.get(DEAD_SERVERS, ""))),
        OPENING: size(led["prompt"].replace(_BODY, "")),
        NAMED_AGENTS: size(led["tool:Agent"]).plus(sizes.parts["tool:Agent"], -1),
    }
    if "working directory: " not in led["environment"]:
        found[AGENT_ENVIRONMENT] = size(led["environment"])
    elif in_auto_mode(led):
        found[NO_EDITING] = size(without_paths(led)["environment"]).plus(sizes.parts["environment"], -1)
    return {key: each for key, each in found.items() if each.chars}
