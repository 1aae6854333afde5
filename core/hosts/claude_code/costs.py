"""Ways to spend less other than a switch: the cache's lifetime, and a subagent's model and header."""

import dataclasses
from collections.abc import Collection, Mapping

from msgspec.structs import replace

from tare.core.hosts.claude_code.builtins import fixed_part
from tare.core.hosts.claude_code.frontmatter import load_page
from tare.core.hosts.claude_code.header_edits import Value, header_edit
from tare.core.hosts.claude_code.subagent_header import (
    BUILT_IN_MODELS,
    MODEL_VARIABLE,
    Header,
    imposed_model,
    model_of,
    read_header,
)
from tare.core.hosts.claude_code.survey import Survey, is_own
from tare.core.hosts.claude_code.switches import Change
from tare.core.model.errors import TareError
from tare.core.model.intents import Amendment, Reach
from tare.core.model.items import Item, Scope

_SECONDS = {"5m": 300, "1h": 3600}
# The setting, and the variable that beats it, by whether they are for subagents.
_LIFETIMES = {
    False: ("promptCacheTtl", "CLAUDE_CODE_PROMPT_CACHE_TTL"),
    True: ("subagentPromptCacheTtl", "CLAUDE_CODE_SUBAGENT_PROMPT_CACHE_TTL"),
}
_DEAREST_FIRST = ("fable", "opus", "sonnet", "haiku")


def cache_lifetime(survey: Survey, subagents: bool) -> int | None:
    chosen = None if survey.older else _SECONDS.get(str(survey.settings.get(_LIFETIMES[subagents][0])))
    fallback = _SECONDS["1h"] if survey.flag("ENABLE_PROMPT_CACHING_1H") else None
    return _imposed_lifetime(survey, subagents) or chosen or fallback


def _imposed_lifetime(survey: Survey, subagents: bool) -> int | None:
    if survey.flag("FORCE_PROMPT_CACHING_5M"):
        return _SECONDS["5m"]
    return None if survey.older else _SECONDS.get(survey.variable(_LIFETIMES[subagents][1]))


def set_cache_lifetime(survey: Survey, subagents: bool, seconds: int) -> Amendment | None:
    """None too where the setting would do nothing, or a policy holds it."""
    key = _LIFETIMES[subagents][0]
    value = next((name for name, each in _SECONDS.items() if each == seconds), None)
    if value is None:
        raise TareError("Claude Code keeps its cache for 5 minutes or for an hour.")
    if survey.older or _imposed_lifetime(survey, subagents):
        return None
    whose, length = "subagents'" if subagents else "the conversation's", "an hour" if value == "1h" else "5 minutes"
    return _everywhere(survey, (key,), value, f"Keep {whose} cache for {length}")


def cheaper_models(survey: Survey, model: str) -> list[tuple[str, str]]:
    def full(alias: str) -> str:
        setup = dataclasses.replace(survey.setup, model=model_of(survey, alias))
        return fixed_part(survey.view, setup, survey.places.config_dir, None).model

    rank = next((rank for rank, alias in enumerate(_DEAREST_FIRST) if alias in model), len(_DEAREST_FIRST))
    return [] if imposed_model(survey) else [(alias, full(alias)) for alias in _DEAREST_FIRST[rank + 1 :]]


def set_subagent_model(survey: Survey, agent: Item, model: str) -> Amendment | None:
    """An update would undo an edit to a plugin's file, and most built-in subagents name a model that nothing moves."""
    title = f"Run the subagent {agent.name} on {model}"
    if imposed_model(survey):
        return None
    if agent.path and is_own(agent.scope):
        return _in_header(survey, agent, title, {"model": model})
    if not agent.fixed or agent.name in BUILT_IN_MODELS:
        return None
    caution = "This moves every subagent" + ("." if survey.older else " that names no model of its own.")
    return _everywhere(survey, ("env", MODEL_VARIABLE), model, title, caution)


def slim_subagent(
    survey: Survey, agent: Item, used: Collection[str] | None, instructions: bool, unloaded: Collection[str]
) -> Amendment | None:
    """Entries of a `tools` list that is there are kept as they are written, so nothing is allowed that was not."""
    page = load_page(survey.view, agent.path, survey.older) if agent.path and is_own(agent.scope) else None
    if page is None:
        return None
    header, fields, done = read_header(page, survey.older, False, False), dict[str, Value](), []
    if used is not None:
        entries = sorted(filter(header.allows, used)) if header.tools is None else header.tools
        kept = [entry for entry in entries if any(map(Header((entry,)).allows, used))]
        if kept and tuple(kept) != header.tools:
            fields["tools"] = kept
            done.append(f"only {', '.join(kept)}")
    if not instructions and header.instructions and not survey.older:
        fields["omitClaudeMd"] = "true"
        done.append("no instruction files")
    if dropped := [name for name in header.skills if name in unloaded]:
        fields["skills"] = [name for name in header.skills if name not in dropped]
        done.append(f"no preloaded {', '.join(dropped)}")
    return _in_header(survey, agent, f"Give the subagent {agent.name} {'; '.join(done)}", fields) if fields else None


def _in_header(survey: Survey, agent: Item, title: str, fields: Mapping[str, Value]) -> Amendment:
    assert agent.path
    edits = tuple(header_edit(survey.view, agent.path, key, value, survey.older) for key, value in fields.items())
    return Amendment(title, edits, everywhere=agent.scope is Scope.USER)


def _everywhere(survey: Survey, keys: tuple[str, ...], value: str, title: str, *cautions: str) -> Amendment | None:
    if survey.settings.managed.deciding(*keys):
        return None
    change = Change(survey, Reach.USER)
    change.cautions += cautions
    change.set(keys, value)
    return replace(change.amendment(title), everywhere=True)
