"""Measures Claude Code's own text by running it in an empty home, once for each switch."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from tare.core.hosts.claude_code.launch import Launch, first_request
from tare.core.hosts.claude_code.measure_extras import measure_extras
from tare.core.hosts.claude_code.measure_subagents import measure_subagents
from tare.core.hosts.claude_code.paths import slug
from tare.core.hosts.claude_code.request import Pieces, cut, version_of
from tare.core.hosts.claude_code.sizes import (
    AUTO,
    EAGER,
    LONG_MARK,
    LONG_WINDOW,
    NO_AUTO,
    NO_GIT,
    OWN_STYLE,
    RESOURCES,
    WORKTREE,
    Effect,
    Size,
    Sizes,
    SubagentSizes,
    plain_model,
    sized,
    without_paths,
)
from tare.core.hosts.kit.launching import sample_home, write_text
from tare.core.hosts.kit.replaying import stand_ins
from tare.core.model.errors import TareError
from tare.core.model.machine import Mode
from tare.core.model.progress import Progress
from tare.core.model.servers import Listing
from tare.core.probe import process
from tare.core.probe.messages import Script
from tare.core.probe.mirror import empty_repository, empty_worktree
from tare.core.probe.recorder import Recorder
from tare.core.tokens import Counter

_FEATURES: dict[str, dict[str, Any]] = {
    "auto-memory": {"autoMemoryEnabled": False},
    "git-instructions": {"includeGitInstructions": False},
    "workflows": {"disableWorkflows": True},
    "bundled-skills": {"disableBundledSkills": True},
    OWN_STYLE: {"outputStyle": "own"},
    AUTO: {"permissions": {"defaultMode": "auto"}},
    NO_AUTO: {"permissions": {"defaultMode": "default"}},
}
_LIKELY_TO_MATTER = ("tool:Agent", "tool:Bash", "tool:Skill", "tool:SendMessage", "skill:workflow-authoring")
_ALIASES = ("default", "opus", "sonnet", "haiku", "fable")
_BUDGET_TOKENS = 10_000


@dataclass(frozen=True)
class Scales:
    """`env` is what the program needs to start, such as PATH."""

    program: Path
    env: Mapping[str, str]
    progress: Progress

    def identify(self) -> tuple[str, dict[str, str]]:
        """The version, and the model behind each alias."""
        bodies = {name: self._request(None if name == "default" else name, Mode.HEADLESS) for name in _ALIASES}
        version = version_of(bodies["default"])
        if version is None:
            raise TareError(f"{self.program} does not say which version of Claude Code it is.")
        return version, {
            name: plain_model(body["model"]) + LONG_MARK * (LONG_MARK in cut(body).get("environment", ""))
            for name, body in bodies.items()
            if body["model"] != name
        }

    def measure(self, model: str, mode: Mode, counter: Counter, earlier: Sizes | None = None) -> Sizes:
        """With `earlier` sizes of the same version, model and mode, only the empty home is measured again."""
        body = self._request(model, mode)
        known = earlier.parts if earlier else {}
        deferring = sized(_own(body), counter.count, known)
        eager = sized(_own(self._request(model, mode, [EAGER])), counter.count, known)
        schemas = {key: size for key, size in eager.items() if key.replace("tool:", "deferred:", 1) in deferring}
        parts = {**schemas, **deferring}
        if earlier:
            kept = {key: size for key, size in known.items() if key.startswith("frame:")}
            return replace(earlier, parts={**kept, **parts})
        effects = {EAGER: _difference(parts, eager)}
        rest = [key for key in eager if key not in _LIKELY_TO_MATTER]
        groups = [[switch] for switch in (*_FEATURES, NO_GIT, WORKTREE, LONG_WINDOW, *_LIKELY_TO_MATTER)]
        groups += [[key for key in rest if key in schemas]]
        groups += [[key for key in rest if key.startswith(("tool:", "skill:", "agent:")) and key not in schemas]]
        for done, group in enumerate(groups):
            self.progress.report(done, len(groups), "Measuring this version of Claude Code, which is needed once.")
            effects.update(self._effects(model, mode, group, eager, counter))
        window = self._context_window(model)
        frames, listed = self._frames(model, window)
        # Only a headless start waits for its servers.
        for switches in ([RESOURCES], [RESOURCES, EAGER]):
            pieces = _own(self._request(model, Mode.HEADLESS, switches))
            added = {key: text for key, text in pieces.items() if "Mcp" in key and key not in parts}
            effects.setdefault(RESOURCES, {}).update(sized(added, counter.count, {}))
        parts = {**sized(frames, counter.count, {}), **parts}
        chars_per_token = round(listed / _BUDGET_TOKENS)
        sizes = Sizes(version_of(body) or "", model, mode, window, chars_per_token, parts, effects, counter.exact)
        return self.with_extras(sizes, counter)

    def with_extras(self, sizes: Sizes, counter: Counter) -> Sizes:
        return replace(sizes, extras=measure_extras(self._home, sizes, counter.count, self.progress))

    def subagents(self, sizes: Sizes, counter: Counter) -> SubagentSizes:
        """For the version and model of `sizes`. Interactive ones name more built-in subagents."""
        model, names = sizes.model, [key.removeprefix("agent:") for key in sizes.parts if key.startswith("agent:")]
        # In auto mode a subagent starts only after a check that the recorder cannot make.
        settings = _FEATURES[NO_AUTO]
        with _server() as server, self._home(model, Mode.HEADLESS, settings, server) as launch:
            found = measure_subagents(launch, sizes.version, names, counter.count, self.progress)
        if rest := [name for name in names if name not in found.built_in]:
            with self._home(model, sizes.mode, settings) as launch:
                found.built_in.update(
                    measure_subagents(launch, sizes.version, rest, counter.count, self.progress).built_in
                )
        return found

    def _effects(
        self, model: str, mode: Mode, group: Sequence[str], base: dict[str, Size], counter: Counter
    ) -> dict[str, Effect]:
        """Most switches affect nothing else, so they are tried together, and halved only when one does."""
        if not group:
            return {}
        after = sized(_own(self._request(model, mode, [EAGER, *group])), counter.count, base)
        effect = {key: change for key, change in _difference(base, after).items() if key not in group}
        if len(group) > 1:
            effect = {key: change for key, change in effect.items() if not key.startswith("frame:")}
        if not effect:
            return {}
        if len(group) == 1:
            return {group[0]: effect}
        halves = group[: len(group) // 2], group[len(group) // 2 :]
        return {k: v for half in halves for k, v in self._effects(model, mode, half, base, counter).items()}

    def _request(self, model: str | None, mode: Mode, switches: Sequence[str] = ()) -> dict[str, Any]:
        settings: dict[str, Any] = {"permissions": {"deny": []}, "skillOverrides": {}}
        for switch in switches:
            kind, _, name = switch.partition(":")
            settings.update(_FEATURES.get(switch, {}))
            if kind == "skill":
                settings["skillOverrides"][name] = "off"
            elif name:
                settings["permissions"]["deny"].append(name if kind == "tool" else f"Agent({name})")
        if LONG_WINDOW in switches:
            model = f"{model}{LONG_MARK}"
        if EAGER in switches:
            settings["env"] = {"ENABLE_TOOL_SEARCH": "false"}
        with _server() as server, self._home(model, mode, settings, *[server] * (RESOURCES in switches)) as launch:
            if WORKTREE in switches:
                empty_repository(launch.home / "main")
                empty_worktree(launch.project, launch.home / "main")
            elif NO_GIT not in switches:
                empty_repository(launch.project)
            write_text(launch.state.parent / "output-styles" / "own.md", "---\nname: own\n---\nOne.")
            return first_request(launch, self.progress)

    def _frames(self, model: str, window: int) -> tuple[Pieces, int]:
        """What is wrapped round a setup's own text, and the length of a skill list that is over its budget."""
        settings: dict[str, Any] = {"skillListingBudgetFraction": _BUDGET_TOKENS / window}
        settings["permissions"] = {"defaultMode": "auto", "deny": ["Read(x)"]}
        with _server() as server, self._home(model, Mode.HEADLESS, settings, server) as launch:
            config = launch.home / ".claude"
            write_text(config / "CLAUDE.md", "One.")
            write_text(config / "projects" / slug(launch.project) / "memory" / "MEMORY.md", "Two.")
            for number in range(80):
                write_text(config / "skills" / f"s{number}" / "SKILL.md", f"---\ndescription: {'word ' * 140}\n---\n")
            pieces = cut(first_request(launch, self.progress))
        listed = sum(len(text) for key, text in pieces.items() if key.startswith("skill:"))
        return {key: text for key, text in pieces.items() if key.startswith("frame:")}, listed

    def _context_window(self, model: str) -> int:
        with self._home(model, Mode.HEADLESS, {}) as launch, Recorder(Script()) as recorder:
            command = [*launch.command(), "--output-format", "json"]
            finished = process.run(command, launch.project, launch.environment(recorder), progress=self.progress)
        found = re.search(r'"contextWindow":\s*([1-9]\d*)', finished.output)
        if found is None:
            raise TareError(f"{self.program} did not give the context window of {model}.")
        return int(found[1])

    @contextmanager
    def _home(self, model: str | None, mode: Mode, settings: Mapping[str, Any], *servers: Recorder) -> Iterator[Launch]:
        with sample_home({".claude/settings.json": json.dumps(settings)}, with_git=False) as (home, project):
            config = home / ".claude"
            env = {**self.env, "CLAUDE_CONFIG_DIR": str(config), "TMPDIR": str(home)}
            # Keeps out a `.mcp.json` that happens to lie above the temporary folder.
            flags = ["--strict-mcp-config", *(f"--mcp-config={_state(server)}" for server in servers)]
            yield Launch(self.program, home, config / ".claude.json", project, mode, model, env, flags)


def _own(body: Mapping[str, Any]) -> Pieces:
    """Without what a switch itself, or an organisation's policy, adds to an empty home."""
    foreign = (
        "typed",
        "file:",
        "frame:instructions",
        "frame:mcp",
        "frame:permission",
        "rules",
        "style",
        "hooks",
        "servers",
    )
    return without_paths({key: text for key, text in cut(body).items() if not key.startswith(foreign)})


def _difference(before: Mapping[str, Size], after: Mapping[str, Size]) -> Effect:
    return {
        key: after[key].plus(before.get(key, Size()), -1) if key in after else None
        for key in {**before, **after}
        if not key.startswith("deferred:") and before.get(key, Size()).chars != after.get(key, Size()).chars
    }


def _server() -> Recorder:
    """An MCP server with instructions and resources, and no tools."""
    return stand_ins({"": Listing((), "Three.", resources=True)})


def _state(server: Recorder) -> str:
    return json.dumps({"mcpServers": {"one": {"type": "http", "url": server.url, "alwaysLoad": True}}})
