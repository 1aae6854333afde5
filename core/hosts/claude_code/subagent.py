"""How a subagent's first request differs from the conversation's: its prompt, its model, and less of the rest."""

import dataclasses
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from tare.core.hosts.claude_code import memory
from tare.core.hosts.claude_code import sizes as tables
from tare.core.hosts.claude_code.agents import agent_items, startable
from tare.core.hosts.claude_code.builtins import Fixed, Switches
from tare.core.hosts.claude_code.patterns import sanitized
from tare.core.hosts.claude_code.plugins import Installed
from tare.core.hosts.claude_code.role import SEARCH_TOOLS, Role
from tare.core.hosts.claude_code.sizes import WORKTREE, Size, Sizes, SubagentSizes
from tare.core.hosts.claude_code.skill_files import Skill, find_skills
from tare.core.hosts.claude_code.subagent_header import BUILT_IN_MODELS, model_of
from tare.core.hosts.claude_code.survey import Survey
from tare.core.hosts.claude_code.wording import tokens_of, wording
from tare.core.model.errors import TareError
from tare.core.model.intents import State
from tare.core.model.items import BLANK, Basis, Item, Kind, Scope, Trait
from tare.core.model.machine import Mode

_GUIDE = "agent:builtin:claude-code-guide"
# Sizes of the host's own words: round a preloaded skill's name, and before its folder.
_TAGS_CHARS, _FOLDER_LABEL_CHARS = 100, 31
_OWN_WORKTREE_CHARS = 840
_DENIED_BUT_SENT = "It is denied, but still sent, because the subagent's header names its server."
_SESSION_ID = "0" * 36


class Subagent(Role):
    """Made from the conversation's survey, whose fixed part it replaces with its own."""

    def __init__(self, survey: Survey, installed: Installed, plugins_on: set[str]) -> None:
        self._plugins_on = plugins_on
        parent, remembers = survey.fixed, memory.is_on(survey)
        denied = frozenset({"Agent"} if survey.denials.has_tool("Agent") else ())
        self._all = startable(agent_items(survey, parent.under(Switches(denied)), plugins_on, remembers), plugins_on)
        super().__init__(survey, installed, item := _named(self._all, survey.setup.agent))
        asked = BUILT_IN_MODELS.get(item.name, "") if item.fixed else self.header.model
        model = model_of(survey, asked, item.id == "agent:builtin:Explore")
        self._take_sizes(fixed := survey.fixed_for(model, item.name))
        self._auto = parent.starts_in_auto_mode
        survey.fixed = self._narrowed(fixed)

    def switches(self, switches: Switches) -> Switches:
        return switches._replace(
            tool_search=switches.tool_search and self.header.allows("ToolSearch"),
            memory_dir=self._memory_folder(),
            coding_instructions=True,
            permission_mode=switches.permission_mode or ("auto" if self._auto else "default"),
        )

    def instructions(self, items: list[Item]) -> list[Item]:
        """A header cannot leave out an organization's files."""
        if self.header.instructions:
            return items
        kept = () if self._item.fixed else (Scope.MANAGED,)
        return [item if item.scope in kept else self._withheld(item) for item in items]

    def mcp(self, items: Iterable[Item]) -> Iterator[Item]:
        """A server named in the header brings its tools, whatever `tools` lists. No server's instructions are sent."""
        own = tuple(f"mcp__{sanitized(name)}__" for name, _ in self.header.servers)
        for item in items:
            if item.kind is Kind.MCP_SERVER:
                prefix = f"mcp__{sanitized(item.name)}"
                named = self.header.tools is None or any(tool.startswith(prefix) for tool in (*self.header.tools, *own))
                yield item if item.text is None and named else replace(item, text="")
            elif item.name.startswith(own) and not self.header.bars(item.name):
                yield item if item.state is State.ON else replace(item, state=State.ON, lock=_DENIED_BUT_SENT)
            else:
                yield item if self.header.allows(item.name) else self._withheld(item)

    def items(self, skills: list[Item]) -> list[Item]:
        """What only it is sent. `skills` are the rows of the skills, below which the preloaded ones go."""
        item = self._item
        if not item.fixed:
            item = replace(item, text=self._with_plugin_root(self._body, item), on_demand_text=None)
        elif self._built_in:
            more = self._summary_chars(skills) if item.id == _GUIDE else 0
            size = self._built_in.prompt.plus(Size(more, tokens_of(self._survey, more)))
            basis = Basis.ESTIMATED if more else self._survey.fixed.basis
            item = replace(item, chars=size.chars, tokens=size.tokens, basis=basis)
        else:
            item = replace(item, chars=None, tokens=None)
        found = [replace(item, notes=("Its own prompt.",)), *self._memory(), *self._preloaded(skills)]
        if self.header.isolated and not self._survey.older:
            found.append(wording(self._survey, "own-worktree", _OWN_WORKTREE_CHARS, item.id))
        return found

    def _withheld(self, item: Item) -> Item:
        return replace(item, enabled=False, notes=(f"It is not sent to {self._item.name}.",))

    def _narrowed(self, fixed: Fixed) -> Fixed:
        own, header, sizes = self._own, self.header, fixed.sizes
        tools = {name for name in (*own.tools, *("ExitPlanMode",) * header.plans) if header.allows(name)}
        if header.bars("Bash") and header.tools is None:
            tools.discard("Monitor")
        parts = dict(sizes.parts)
        if header.plans:
            # A headless conversation has no such tool to measure.
            interactive = tables.nearest(self._known, fixed.version, fixed.model, Mode.INTERACTIVE)
            parts |= {key: size for key, size in interactive.parts.items() if key.endswith(":ExitPlanMode")}
        no_shell = self._survey.denials.has_tool("Bash")
        # Bash does their work wherever there is one.
        if no_shell or (header.tools is not None and "Bash" not in tools):
            for name in filter(header.allows, SEARCH_TOOLS):
                if size := sizes.effects.get("tool:Bash", {}).get(f"tool:{name}"):
                    tools.add(name)
                    parts[f"tool:{name}"] = size
        unsent = {"auto-memory"}
        unsent |= set() if "Bash" in tools else {"git-instructions"}
        unsent |= set() if header.git_status else {"git-status"}

        def is_sent(key: str) -> bool:
            kind, _, name = key.partition(":")
            return name in tools if kind in ("tool", "deferred") else kind != "agent" and key not in unsent

        settled = {"prompt", "environment", *(f"tool:{name}" for name in SEARCH_TOOLS)}
        effects = {
            switch: {key: change for key, change in effect.items() if is_sent(key) and key not in settled}
            for switch, effect in sizes.effects.items()
        }
        effects[WORKTREE] = sizes.effects.get(WORKTREE, {})
        if "SendMessage" not in tools and (change := effects.pop("tool:SendMessage", {}).get("tool:Agent")):
            parts["tool:Agent"] = parts["tool:Agent"].plus(change)
        parts = {key: size for key, size in parts.items() if is_sent(key)}
        parts["prompt"] = own.parts["prompt"]
        parts["environment"] = own.parts["environment"].plus(own.parts["toolless"], header.tools == ())
        if header.memory:
            parts["auto-memory"] = own.parts[f"memory:{header.memory}"]
        return _with_sizes(fixed, replace(sizes, parts=parts, effects=effects), own)

    def _skills(self) -> dict[str, Skill]:
        found, _ = self._survey.view.remember(find_skills, self._survey.places, self._survey.older)
        return {skill.item.id: skill for skill in found}

    def _preloaded(self, rows: list[Item]) -> Iterator[Item]:
        usable = [row for row in rows if row.kind is not Kind.SYSTEM and row.parent in (None, *self._plugins_on)]
        skills = self._skills() if self.header.skills else {}
        chosen: dict[str, tuple[str, Item]] = {}
        for name in self.header.skills:
            spellings = (name, f"{self._item.name.partition(':')[0]}:{name}")
            exact = (row for spelling in spellings for row in usable if row.name == spelling)
            row = next(exact, None) or next((row for row in usable if row.name.endswith(f":{name}")), None)
            if row and not (row.id in skills and skills[row.id].unlisted):
                chosen.setdefault(row.id, (name, row))
        return (self._whole(name, row) for name, row in chosen.values())

    def _whole(self, name: str, skill: Item) -> Item:
        """The text of a bundled skill is not known."""
        text, heading = skill.on_demand_text, BLANK * _TAGS_CHARS + name * 2
        values = {"$ARGUMENTS": "", "${CLAUDE_SESSION_ID}": _SESSION_ID}
        values["${CLAUDE_PROJECT_DIR}"] = str(self._survey.places.project)
        if skill.path and skill.path.name.lower() == "skill.md":
            heading += f"{BLANK * _FOLDER_LABEL_CHARS}{skill.path.parent}\n\n"
            values["${CLAUDE_SKILL_DIR}"] = str(skill.path.parent)
        for variable, value in values.items():
            text = text and text.replace(variable, value)
        return Item(
            id=f"{skill.id}:preloaded",
            kind=skill.kind,
            name=name,
            scope=skill.scope,
            parent=skill.id,
            path=skill.path,
            lock="The `skills` field of the subagent's header has its whole text sent.",
            heading=heading,
            text=text and self._with_plugin_root(text, skill),
        )

    def _summary_chars(self, rows: list[Item]) -> int:
        """The guide is told of every skill, on or off, of a plugin's twice, and of subagents and settings."""
        survey, skills = self._survey, self._skills()
        told = [row for row in rows if row.id in skills and row.parent in (None, *self._plugins_on)]
        lines = {
            row.name: f"- /{row.name}: {skills[row.id].description}\n" * (2 if row.scope is Scope.PLUGIN else 1)
            for row in reversed(told)
            if Trait.ON_DEMAND not in row.traits
        }
        agents = [item.text.rpartition("(Tools: ")[0] for item in self._all if item.text]
        keys = {f"{key}, " for file in survey.settings.files for key in file.values}
        listed = {row.id for row in rows}
        gone = (
            size.chars
            for key, size in survey.fixed.sizes.parts.items()
            if key.startswith("skill:") and key.replace(":", ":builtin:", 1) not in listed
        )
        return sum(map(len, (*lines.values(), *agents, *keys))) - sum(gone)


def _named(agents: list[Item], name: str | None) -> Item:
    if found := next((item for item in agents if item.name == name), None):
        return found
    others = f"These are: {', '.join(sorted(item.name for item in agents))}." if agents else "None is."
    raise TareError(f"No subagent called {name!r} is switched on here. {others}")


def _with_sizes(fixed: Fixed, sizes: Sizes, own: SubagentSizes) -> Fixed:
    fixed = dataclasses.replace(fixed, sizes=sizes, _parts={})
    if fixed.basis is Basis.ESTIMATED or (own.version, own.model) == (fixed.version, fixed.model):
        return fixed
    caveat = f"What a subagent is told is estimated from Claude Code {own.version} with {own.model}."
    return dataclasses.replace(fixed, basis=Basis.ESTIMATED, caveats=(*fixed.caveats, caveat))
