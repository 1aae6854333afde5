"""Measures Gemini CLI's own text: what each feature adds is what a request without it lacks.

`python -m tare.core.hosts.gemini.measure PROGRAM` writes the sizes that ship with Tare.
"""

import json
import os
import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from tare.core.hosts import fixed_sizes
from tare.core.hosts.fixed_sizes import Size, Sizes
from tare.core.hosts.gemini.builtins import LEGACY, MODERN
from tare.core.hosts.gemini.launch import GeminiLaunch
from tare.core.hosts.gemini.request import Pieces, cut
from tare.core.hosts.gemini.servers import declaration
from tare.core.hosts.gemini.skills import mentions
from tare.core.hosts.launching import printed, sample_home
from tare.core.model.errors import TareError
from tare.core.model.machine import Mode
from tare.core.model.progress import Progress

_WINDOW = 1_048_576
_SAMPLE = "Sample."
_TOOL = {"name": "tool", "description": _SAMPLE, "inputSchema": {"type": "object", "properties": {"a": {}}}}
_ANSWERS = {
    "initialize": {
        "protocolVersion": "2025-06-18",
        "capabilities": {"tools": {}, "resources": {}},
        "serverInfo": {"name": "sample", "version": "1"},
        "instructions": _SAMPLE,
    },
    "tools/list": {"tools": [_TOOL]},
    "resources/list": {"resources": [{"uri": "sample://a", "name": "a"}]},
}
_SERVER = (
    f"const answers = {json.dumps(_ANSWERS)};"
    "require('readline').createInterface({input: process.stdin}).on('line', line => {"
    "const {id, method} = JSON.parse(line);"
    "if (id !== undefined) console.log(JSON.stringify({jsonrpc: '2.0', id, result: answers[method] ?? {}}))})"
)
_GLOBAL = {".gemini/GEMINI.md": _SAMPLE}
_MEMORY = {
    ".gemini/tmp/project/memory/MEMORY.md": _SAMPLE,
    ".gemini/projects.json": '{"projects": {"$PROJECT": "project"}}',
}
# Settings that each take something from the prompt.
_WITHOUT: dict[str, dict[str, Any]] = {
    "about:update_topic": {"general": {"topicUpdateNarration": False}},
    "about:enter_plan_mode": {"general": {"plan": {"enabled": False}}},
    "about:write_todos": {"tools": {"exclude": ["write_todos"]}},
    "about:grep_search": {"tools": {"exclude": ["grep_search"]}},
    "about:glob": {"tools": {"exclude": ["glob"]}},
    "investigator": {"agents": {"overrides": {"codebase_investigator": {"enabled": False}}}},
    "agent-list": {"experimental": {"enableAgents": False}},
    "skill-list": {"skills": {"enabled": False}, "context": {"includeDirectoryTree": False}},
}


@dataclass
class Program:
    """An installed Gemini CLI. `env` is all that it inherits."""

    path: Path
    env: Mapping[str, str]
    progress: Progress = field(default_factory=Progress)

    @cached_property
    def version(self) -> str:
        found = re.search(
            r"\d+\.\d+\S*", printed([str(self.path), "--version"], {**self.env, "GEMINI_CLI_NO_RELAUNCH": "true"})
        )
        if not found:
            raise TareError(f"{self.path} does not say which version of Gemini CLI it is.")
        return found[0]

    def measure(self, model: str, mode: Mode) -> Sizes:
        record = partial(self._record, model, mode)
        base, texts = record()
        runs = {key: record(settings)[0] for key, settings in _WITHOUT.items() if _applies(key, base)}
        runs["git"] = record(with_git=False)[0]
        parts = {key: size for key, size in base.items() if key.startswith(("tool:", "agent:"))}
        parts |= {key: base["prompt"].plus(run["prompt"], -1) for key, run in runs.items()}
        # The prompt also tells when to use this one subagent.
        investigator = parts.pop("investigator", Size())
        parts["agent-list"] = parts["agent-list"].plus(investigator, -1)
        parts["prompt"] = base["prompt"].plus(investigator, -1)
        for key in runs.keys() - {"investigator"}:
            parts["prompt"] = parts["prompt"].plus(parts[key], -1)
        if "investigator" in runs:
            parts["agent:codebase_investigator"] = base["agent:codebase_investigator"].plus(investigator)
        parts |= _skills_and_tree(base, texts, runs["skill-list"], runs["git"])
        server = {"mcpServers": {"sample": {"command": "node", "args": ["-e", _SERVER]}}}
        loaded = record(server, _GLOBAL)[0]
        parts |= {f"+resources:{key[5:]}": size for key, size in loaded.items() if "_mcp_resource" in key}
        parts["tool-parameter"] = loaded["tool:mcp_sample_tool"].plus(Size.of(declaration("sample", _TOOL)), -1)
        parts["server-frame"] = loaded["server:sample"].plus(Size.of(f"sample{_SAMPLE}"), -1).plus(Size(2))
        frames = {
            "global": loaded,
            "memory": record(files=_MEMORY)[0],
            "memory+global": record(files=_MEMORY | _GLOBAL)[0],
        }
        for key, run in frames.items():
            # Each file is counted with the gap that follows it, and the last of a section has none.
            parts[f"frame:{key}"] = run["prompt"].plus(base["prompt"], -1).plus(Size(2), -len(key.split("+")))
        return Sizes(self.version, model, mode, _WINDOW, parts)

    def _record(
        self,
        model: str,
        mode: Mode,
        settings: Mapping[str, Any] | None = None,
        files: Mapping[str, str] | None = None,
        with_git: bool = True,
    ) -> tuple[dict[str, Size], Pieces]:
        with sample_home({**(files or {}), ".gemini/settings.json": json.dumps(settings or {})}, with_git) as (
            home,
            project,
        ):
            pieces = cut(GeminiLaunch(self.path, home, project, mode, model, self.env).first_request(self.progress))
        return fixed_sizes.sized(pieces, project, home), pieces


def _applies(key: str, base: Mapping[str, Size]) -> bool:
    needed = "agent:codebase_investigator" if key == "investigator" else key.replace("about:", "tool:")
    return key.endswith("-list") or needed in base


def _skills_and_tree(
    base: dict[str, Size], texts: Pieces, bare: dict[str, Size], whole: dict[str, Size]
) -> dict[str, Size]:
    """`bare` is a request with neither. In `whole`, nothing is left out of the tree."""
    tool = "tool:activate_skill"
    parts = {
        "session": bare["session"],
        "tree": whole["session"].plus(bare["session"], -1),
        "tree-cut": base["session"].plus(whole["session"], -1),
        tool: bare[tool],
        "skill-names": base[tool].plus(bare[tool], -1),
    }
    for key, text in texts.items():
        if key.startswith("skill:"):
            parts[key] = Size.of(text.partition("<description>")[2].rpartition("</description>")[0])
            parts["skill-names"] = parts["skill-names"].plus(Size.of(mentions(key.removeprefix("skill:"))), -1)
    return parts


def _main(path: str) -> None:
    program = Program(Path(path).absolute(), {"PATH": os.environ["PATH"]})
    fixed_sizes.write_shipped("gemini", [program.measure(model, mode) for model in (MODERN, LEGACY) for mode in Mode])


if __name__ == "__main__":
    _main(*sys.argv[1:])
