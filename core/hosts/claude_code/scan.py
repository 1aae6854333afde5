"""Puts the fixed part and all that the user's files add together, as one baseline."""

import dataclasses

from msgspec.structs import replace

from tare.core.hosts.claude_code import deferral, memory
from tare.core.hosts.claude_code.agents import agent_items
from tare.core.hosts.claude_code.builtins import Switches
from tare.core.hosts.claude_code.faults import settings_faults
from tare.core.hosts.claude_code.hooks import hook_items
from tare.core.hosts.claude_code.instructions import instruction_items
from tare.core.hosts.claude_code.main_agent import main_agent
from tare.core.hosts.claude_code.notices import notice_items
from tare.core.hosts.claude_code.plugins import Plugin, find_plugins
from tare.core.hosts.claude_code.record import with_record
from tare.core.hosts.claude_code.servers import Servers
from tare.core.hosts.claude_code.skills import STATES, skill_items
from tare.core.hosts.claude_code.styles import Style, built_in_style, chosen_style, style_items
from tare.core.hosts.claude_code.subagent import Subagent
from tare.core.hosts.claude_code.survey import POLICY_LOCK, Survey
from tare.core.hosts.claude_code.switches import DENY, FEATURES
from tare.core.hosts.kit import survey as kit
from tare.core.hosts.kit.items import new_item, sent
from tare.core.hosts.kit.untyped import strings
from tare.core.model.baseline import Baseline, Problem
from tare.core.model.items import Item, Kind, Trait

_WITHDRAWN = "Claude Code does not load it, as its marketplace is gone or no longer lists it."


def scan(survey: Survey) -> Baseline:
    installed = survey.view.remember(find_plugins, survey.places)
    survey.problems += installed.problems
    choices = survey.settings.table("enabledPlugins")
    chosen = [plugin for plugin in installed.plugins if plugin.is_chosen(choices.get(plugin.key))]
    plugins_on = {plugin.id for plugin in chosen if not plugin.withdrawn}
    survey.problems += [
        Problem(plugin.root, f"{plugin.key}: {_WITHDRAWN}", plugin.id) for plugin in chosen if plugin.withdrawn
    ]
    main = main_agent(survey, installed, plugins_on)
    subagent = None if survey.setup.agent is None else Subagent(survey, installed, plugins_on)
    if main := None if subagent else main:
        main.lead()
    role, own_prompt = subagent or main, bool(main and main.has_prompt)
    servers, style = Servers(survey, installed, plugins_on), chosen_style(survey, plugins_on)
    if role:
        role.add_servers(servers)
    switches = _switches(survey, servers, style)
    part = survey.fixed.under(role.switches(switches) if role else switches)

    hooks = hook_items(survey, installed, plugins_on)
    hooked = {hook.parent for hook in hooks}
    rules, memories = instruction_items(survey), memory.memory_items(survey)
    mcp = list(servers.items(part.defers))
    if subagent:
        rules, memories, mcp = subagent.instructions(rules), subagent.instructions(memories), list(subagent.mcp(mcp))
    elif main:
        mcp = list(main.mcp(mcp))
    styles = [] if subagent else style_items(survey, part, style, own_prompt)
    notices = () if subagent else notice_items(survey, servers.absent if part.defers else (), own_prompt)
    skills = skill_items(survey, part, plugins_on)
    offered = main.offers if main else None
    agents = (
        subagent.items(skills) if subagent else agent_items(survey, part, plugins_on, switches.auto_memory, offered)
    )
    unseen = {agent.parent for agent in agents if Trait.WORKS_UNSEEN in agent.traits}
    survey.items = [
        *(_under_policy(survey, item) for item in part.items),
        *(
            _plugin(survey, plugin, plugin in chosen, plugin.id in hooked, plugin.id in unseen)
            for plugin in installed.plugins
        ),
        *(main.items() if main else ()),
        *notices,
        *rules,
        *memories,
        *styles,
        *skills,
        *agents,
        *mcp,
        *hooks,
    ]
    sent_mcp = [item for item in sent(mcp, plugins_on) if item.text]
    wrappers = {
        "instructions": any(item.text for item in sent(rules + memories * survey.older)),
        "memory": not survey.older and any(item.text for item in sent(memories)),
        "mcp-instructions": any(item.kind is Kind.MCP_SERVER for item in sent_mcp),
        "deferred-tools": part.needs_deferred_wrapper and any(Trait.ON_DEMAND in item.traits for item in sent_mcp),
    }
    survey.items += [part.wrapper(name) for name, needed in wrappers.items() if needed]
    survey.problems += settings_faults(survey, plugins_on)
    whole = kit.Survey(survey.view, survey.setup, servers=servers.launches)
    whole.take(survey)
    whole.caveats += survey.fixed.caveats
    baseline = whole.baseline("claude-code", survey.fixed.model, survey.fixed.context_window, survey.fixed.version)
    baseline = dataclasses.replace(baseline, unmeasured=survey.fixed.unmeasured)
    if subagent:
        return baseline
    sources = [file.path for file in survey.settings.files]
    return with_record(survey.view, survey.setup, survey.places.config_dir, baseline, sources)


def _switches(survey: Survey, servers: Servers, style: Style | None) -> Switches:
    get, flag = survey.settings.get, survey.flag
    no_git = flag("CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS")
    plans_unaided = get("useAutoModeDuringPlan") is False
    return Switches(
        denied=frozenset(filter(survey.denials.has_tool, survey.fixed.tool_names)),
        skills_off=frozenset(
            name for name, value in survey.settings.table("skillOverrides").items() if value in STATES
        ),
        auto_memory=memory.is_on(survey),
        git_instructions=get("includeGitInstructions") is not False if no_git is None else not no_git,
        workflows=not (
            get("disableWorkflows") or flag("CLAUDE_CODE_DISABLE_WORKFLOWS") or get("enableWorkflows") is False
        ),
        bundled_skills=not (get("disableBundledSkills") or flag("CLAUDE_CODE_DISABLE_BUNDLED_SKILLS")),
        tool_search=deferral.searches(survey, servers.schema_chars),
        git_root=survey.places.git_root,
        memory_dir=memory.folder(survey),
        mcp_resources=servers.offer_resources,
        coding_instructions=style is None or style.keeps_coding_instructions,
        permission_mode="default" if survey.plans and plans_unaided else get("permissions", "defaultMode"),
        built_in_style=style is None and built_in_style(survey) is not None,
        deny_rules=tuple(strings(survey.settings.entries(*DENY))),
    )


def _under_policy(survey: Survey, item: Item) -> Item:
    if item.id in FEATURES:
        decided = survey.settings.managed.deciding(FEATURES[item.id][0]) is not None
    else:
        decided = item.kind is Kind.TOOL and survey.policy_denials.has_tool(item.name)
    return replace(item, lock=POLICY_LOCK) if decided else item


def _plugin(survey: Survey, plugin: Plugin, on: bool, has_hooks: bool, leads: bool) -> Item:
    """A plugin `leads` when the `agent` setting names one of its subagents."""
    traits = Trait.WORKS_UNSEEN if plugin.works_unseen or leads else Trait.NONE
    return replace(
        new_item(Kind.PLUGIN, plugin.scope, plugin.key, path=plugin.root, on=on, text="", since=plugin.since),
        lock=POLICY_LOCK if survey.settings.managed.deciding("enabledPlugins", plugin.key) else None,
        enabled=not plugin.withdrawn,
        notes=(_WITHDRAWN,) if plugin.withdrawn else ("Its hooks stop when it is switched off.",) * has_hooks,
        traits=traits | Trait.HAS_HOOKS if has_hooks else traits,
    )
