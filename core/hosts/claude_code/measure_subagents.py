"""Measures the text that Claude Code gives its subagents. One start runs them all."""

import dataclasses
from collections.abc import Callable, Iterable

from tare.core.hosts.claude_code.launch import Launch, subagent_requests
from tare.core.hosts.claude_code.request import Pieces, cut
from tare.core.hosts.claude_code.sizes import MEMORY_FOLDERS, BuiltIn, Size, SubagentSizes
from tare.core.hosts.kit.launching import write_text
from tare.core.model.errors import TareError
from tare.core.model.progress import Progress
from tare.core.probe.mirror import empty_repository

_BODY = "Four."
_HEADERS = {"plain": "", "toolless": "tools: []\n", **{scope: f"memory: {scope}\n" for scope in MEMORY_FOLDERS}}


def measure_subagents(
    launch: Launch, version: str, built_in: Iterable[str], count: Callable[[str], int], progress: Progress
) -> SubagentSizes:
    """`launch` is of an empty home. Every subagent is made to run on its model."""
    assert launch.model
    config = launch.state.parent
    folders = {scope: (config if scope == "user" else launch.project) / at for scope, at in MEMORY_FOLDERS.items()}
    files = {config / "CLAUDE.md": "One.", **{folder / scope / "MEMORY.md": _BODY for scope, folder in folders.items()}}
    for name, header in _HEADERS.items():
        files[config / "agents" / f"{name}.md"] = f"---\nname: {name}\ndescription: Two.\n{header}---\n{_BODY}"
    empty_repository(launch.project)
    for path, text in files.items():
        write_text(path, text)
    env = {**launch.env, "CLAUDE_CODE_SUBAGENT_MODEL": launch.model, "CLAUDE_CODE_SUBAGENT_MODEL_FORCE": "1"}
    bodies = subagent_requests(dataclasses.replace(launch, env=env), [*_HEADERS, *built_in], progress)
    if not _HEADERS.keys() <= bodies.keys():
        raise TareError(f"{launch.program} did not start the subagents that it was asked for.")
    pieces = {name: cut(body) for name, body in bodies.items()}

    def size(name: str, key: str) -> Size:
        text = pieces[name].get(key, "")
        for own in (*(folder / scope for scope, folder in folders.items()), launch.project, _BODY):
            text = text.replace(str(own), "")
        return Size(len(text), count(text))

    def more(name: str, key: str) -> Size:
        return size(name, key).plus(size("plain", key), -1)

    return SubagentSizes(
        version=version,
        model=launch.model,
        parts={
            "prompt": size("plain", "prompt"),
            "environment": size("plain", "environment"),
            "toolless": more("toolless", "environment"),
            **{f"memory:{scope}": more(scope, "prompt") for scope in MEMORY_FOLDERS},
        },
        tools=_tools(pieces["plain"]),
        built_in={
            name: BuiltIn(more(name, "prompt"), _tools(own), "frame:instructions" in own, "git-status" in own)
            for name, own in sorted(pieces.items())
            if name not in _HEADERS
        },
    )


def _tools(pieces: Pieces) -> list[str]:
    return sorted(key.partition(":")[2] for key in pieces if key.startswith(("tool:", "deferred:")))
