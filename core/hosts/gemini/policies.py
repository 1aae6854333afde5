"""Everything that keeps a tool's declaration out of the request: policy rules and the lists in the settings."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tare.core.hosts.gemini.plugins import Extension
from tare.core.hosts.gemini.settings import Settings, system_settings
from tare.core.hosts.kit.paths import resolved
from tare.core.hosts.kit.survey import Survey
from tare.core.hosts.kit.untyped import as_strings, dig, table, tables
from tare.core.model.edits import AddToList, Edit, RemoveFromList, Syntax, Target
from tare.core.model.intents import Amendment, Reach, State
from tare.core.model.machine import Mode

_EXCLUDE = ("tools", "exclude")
_TOP_PRIORITY = 999
_BY_ARGUMENTS = ("argsPattern", "commandPrefix", "commandRegex")
_WARNING = "Gemini CLI warns at each start that `tools.exclude` is deprecated. It has no other switch for one project."


@dataclass(frozen=True)
class _Rule:
    path: Path
    values: dict[str, Any]

    def covers(self, name: str, server: str | None, bare: str) -> bool:
        wanted = self.values.get("mcpName")
        if wanted is not None and (server is None or wanted not in ("*", server)):
            return False
        return any(
            pattern in ("*", name)
            or (wanted is not None and pattern == bare)
            or (server is not None and pattern in ("mcp_*", f"mcp_{server}_*"))
            for pattern in as_strings(self.values.get("toolName"))
        )


@dataclass(frozen=True)
class Policies:
    """`rules` are the strongest first. A tool of an MCP server is also known by that and by its bare name."""

    settings: Settings
    rules: list[_Rule]
    excluded: set[str]
    by_extensions: set[str]
    allowed: set[str] | None

    def hides(self, name: str, server: str | None = None, bare: str = "") -> bool:
        return name in self.excluded or bool(self._denial(name, server, bare) or self.lock(name, server, bare))

    def lock(self, name: str, server: str | None = None, bare: str = "") -> str | None:
        """Where something hides it that stands for more than this one tool."""
        if self.allowed is not None and name not in self.allowed:
            return "It is not in `tools.core`, which allows only the tools that it lists. Change that by hand."
        if name in self.by_extensions:
            return "An extension takes it away, with `excludeTools`."
        rule = self._denial(name, server, bare)
        if rule and (rule.values["toolName"] not in (name, bare) or not rule.path.is_relative_to(self.settings.home)):
            return f"A rule in {rule.path} denies it. Change that by hand."
        return None

    def lifting(self, name: str, server: str | None = None, bare: str = "") -> list[Edit]:
        edits = self.settings.removals(_EXCLUDE, name.__eq__, guard=True)
        if rule := self._denial(name, server, bare):
            edits.append(RemoveFromList(Target(rule.path), ("rule",), rule.values, Syntax.TOML, guard=True))
        return edits

    def switch(self, name: str, state: State, reach: Reach) -> Amendment:
        settings, title = self.settings, f"Switch the tool {name}"
        if state is State.ON:
            return settings.amendment(title, self.lifting(name))
        # Policy files are read only at user level, and there only while `policyPaths` names no others.
        if (target := settings.target(reach)) is not settings.user or settings.get("policyPaths"):
            return settings.amendment(title, [target.add(_EXCLUDE, name)], _WARNING)
        rule = {"toolName": name, "decision": "deny", "priority": _TOP_PRIORITY}
        path = settings.home / "policies" / "tare.toml"
        return settings.amendment(title, [AddToList(Target(path), ("rule",), rule, Syntax.TOML)])

    def _denial(self, name: str, server: str | None, bare: str) -> _Rule | None:
        for rule in self.rules:
            if rule.covers(name, server, bare):
                if rule.values.get("decision") != "deny":
                    return None
                if rule.values.keys().isdisjoint(_BY_ARGUMENTS):
                    return rule
        return None


def load_policies(survey: Survey, settings: Settings, extensions: list[Extension]) -> Policies:
    active = [extension for extension in extensions if survey.is_sent(extension.item_id)]
    own = [resolved(name, survey.setup.project, settings.home.parent) for name in settings.entries("policyPaths")]
    managed = _rules(survey, [system_settings(survey.setup.machine).with_name("policies")])
    users = _rules(survey, own or [settings.home / "policies"]) + _allowances(settings)
    rules = [rule for tier in (managed, users) for rule in sorted(tier, key=lambda rule: -rule.values["priority"])]
    by_extensions = {name for extension in active for name in as_strings(extension.manifest.get("excludeTools"))}
    core = settings.get("tools", "core")
    allowed = {entry.partition("(")[0] for entry in as_strings(core)} if isinstance(core, list) else None
    return Policies(settings, rules, set(settings.entries(*_EXCLUDE)), by_extensions, allowed)


def _rules(survey: Survey, places: list[Path]) -> list[_Rule]:
    interactive = survey.setup.mode is Mode.INTERACTIVE
    rules = []
    for place in places:
        with survey.reading():
            for path in [entry.path for entry in survey.view.entries(place)] or [place]:
                values = survey.document(path, Syntax.TOML) if path.suffix == ".toml" else {}
                rules += [
                    _Rule(path, rule)
                    for rule in tables(values.get("rule"))
                    if type(rule.get("priority")) is int
                    and rule.get("interactive", interactive) == interactive
                    and (not rule.get("modes") or ("default" if interactive else "yolo") in as_strings(rule["modes"]))
                    and rule.keys().isdisjoint(("subagent", "toolAnnotations"))
                ]
    return rules


def _allowances(settings: Settings) -> list[_Rule]:
    """The rules that settings stand for, which outrank a denial of lower priority."""
    servers = [entry for layer in settings.layers for entry in table(layer.values.get("mcpServers")).items()]
    trusted = [name for name, values in servers if dig(values, "trust") is True]
    allowed, tools = (as_strings(settings.get(group, "allowed")) for group in ("mcp", "tools"))
    rules = [
        *({"mcpName": name, "toolName": "*", "priority": 100} for name in allowed),
        *({"mcpName": name, "toolName": "*", "priority": 200} for name in trusted),
        *({"toolName": name.partition("(")[0], "priority": 300} for name in tools),
    ]
    return [_Rule(settings.user.path, rule) for rule in rules]
