"""What Cursor's SDK uploads: every rule, skill, subagent and server, before Cursor's servers choose among them."""

from pathlib import Path
from typing import NamedTuple

from tare.core.formats.protobuf import Message
from tare.core.hosts.cursor import mdc


class Skill(NamedTuple):
    description: str
    content: str
    is_flagged: bool
    globs: tuple[str, ...]
    local: bool


class Subagent(NamedTuple):
    name: str
    description: str
    prompt: str


class Namespace(NamedTuple):
    instructions: str
    tools: tuple[str, ...]


class Upload(NamedTuple):
    """A skill with `alwaysApply` is among the rules. Servers are by identifier."""

    rules: dict[Path, mdc.Rule]
    skills: dict[Path, Skill]
    subagents: dict[Path, Subagent]
    servers: dict[str, Namespace]


def read(context: Message) -> Upload:
    skills = {
        Path(one.text(1)): Skill(
            one.text(3), one.text(2), any(one.fields[8]), one.texts(13), _is_local(one.texts(5), one.texts(6))
        )
        for one in context.children(29)
    }
    # Each skill is uploaded as a rule too.
    rules = {Path(one.text(1)): _rule(one) for one in context.children(2) if Path(one.text(1)) not in skills}
    subagents = {Path(one.text(1)): Subagent(one.text(2), one.text(3), one.text(6)) for one in context.children(22)}
    servers = {
        one.text(2): Namespace(one.text(4), tuple(tool.text(1) for tool in one.children(5)))
        for one in context.child(34).children(2)
    }
    return Upload(rules, skills, subagents, servers)


def _rule(rule: Message) -> mdc.Rule:
    kind = rule.child(3)
    local = _is_local(rule.texts(7), rule.texts(8))
    return mdc.Rule(rule.text(2), kind.has(1), kind.child(2).texts(1), kind.child(3).text(1), local)


def _is_local(environments: tuple[str, ...], disabled: tuple[str, ...]) -> bool:
    return mdc.runs_locally(list(environments), list(disabled))
