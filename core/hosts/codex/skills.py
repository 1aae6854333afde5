"""Which skills Codex has, whether each is on, and how it is switched."""

from typing import Any

from tare.core.hosts.codex.plugins import Plugin
from tare.core.hosts.codex.settings import Config
from tare.core.hosts.codex.skill_files import SkillFile, find_skills, policy_edits
from tare.core.hosts.codex.skill_list import Root, Skill, write_lines
from tare.core.hosts.kit.fixed_sizes import Fixed, Size
from tare.core.hosts.kit.items import group_item, new_item, system_item
from tare.core.hosts.kit.paths import resolved
from tare.core.hosts.kit.survey import Survey
from tare.core.hosts.kit.untyped import string, tables
from tare.core.model.edits import AddToList, Edit
from tare.core.model.intents import Amendment, Reach, State
from tare.core.model.items import Kind, Scope, Trait

_RULES = ("skills", "config")
_LISTED = ("skills", "include_instructions")
_NO_DESCRIPTIONS = ("features", "omit_skill_descriptions")

_Rules = dict[str, list[tuple[int, dict[str, Any]]]]


def add_skills(survey: Survey, config: Config, fixed: Fixed, plugins: list[Plugin]) -> None:
    is_listed = config.is_on(*_LISTED)
    described = config.get(*_NO_DESCRIPTIONS) is False
    rules = _rules(survey, config)
    listed: list[Skill] = []
    seen: set[str] = set()
    for root in _roots(survey, config, plugins):
        for file in _files(survey, fixed, root):
            if file.real not in seen:
                seen.add(file.real)
                skill = _add_skill(survey, config, root, file, rules, is_listed)
                if survey.is_sent(skill.item_id):
                    listed.append(skill)
    folders = write_lines(survey, listed, described, config.count("model_context_window", fixed.sizes.context_window))
    wording = fixed.size("skill-list").plus(fixed.size("+skill-descriptions"), described) if listed else Size()
    config.feature(survey, fixed.item(Kind.SYSTEM, "skill-list", "Skill list", wording), *_LISTED)
    notes = ("While this is off, the model sees only the name and path of each skill.",)
    item = fixed.item(Kind.SYSTEM, "skill-descriptions", "Skill descriptions", Size(), on=described, notes=notes)
    survey.add(item, config.toggle(*_NO_DESCRIPTIONS, on=False, off=True))
    if folders:
        lock = "A folder goes from it with the last of its skills."
        survey.add(system_item("skill-folders", "Skill folders", lock, text=folders))


def _roots(survey: Survey, config: Config, plugins: list[Plugin]) -> list[Root]:
    """In the order of Codex's table of folders."""
    group = group_item(Kind.SKILL, Scope.BUILTIN, "Bundled skills", "bundled")
    bundled = config.feature(survey, group, "skills", "bundled", "enabled")
    project = [layer for layer in (*config.layers, *config.ignored) if layer.scope is Scope.PROJECT]
    return [
        *(Root(layer.path.with_name("skills"), Scope.PROJECT) for layer in reversed(project)),
        Root(config.home / "skills", Scope.USER),
        Root(survey.setup.machine.home / ".agents/skills", Scope.USER),
        Root(config.home / "skills/.system", Scope.BUILTIN, bundled),
        Root(config.layers[0].path.with_name("skills"), Scope.MANAGED),
        *(Root(folder, Scope.PLUGIN, plugin.item_id, plugin) for plugin in plugins for folder in plugin.skill_folders),
        *(Root(folder / ".agents/skills", Scope.PROJECT) for folder in config.folders),
    ]


def _files(survey: Survey, fixed: Fixed, root: Root) -> list[SkillFile]:
    files, problems = survey.view.remember(find_skills, root.folder)
    survey.problems += problems
    if root.scope is not Scope.BUILTIN:
        return files
    if files:
        return [file for file in files if not file.is_manual]
    # Codex unpacks them at its first start. Until then, filler of the right length stands for each description.
    paths = {name: root.folder / name / "SKILL.md" for name in fixed.names("+skill:")}
    return [
        SkillFile(name, "." * fixed.size(f"+skill:{name}").chars, path, f"{name}/SKILL.md", str(survey.view.real(path)))
        for name, path in paths.items()
    ]


def _rules(survey: Survey, config: Config) -> _Rules:
    """The entries of `skills.config` with their places, by the name or the real path that they select."""
    rules: _Rules = {}
    for place, rule in enumerate(tables(config.user.get(*_RULES))):
        name, given = string(rule.get("name")).strip(), string(rule.get("path"))
        path = resolved(given, config.home, survey.setup.machine.home)
        if bool(name) != bool(given):
            rules.setdefault(name or str(survey.view.real(path)), []).append((place, rule))
        meant = path / "SKILL.md"
        if given and rule.get("enabled") is False and path.name != meant.name and survey.view.is_file(meant):
            fix = config.fix(f"Name the SKILL.md of {path.name}", [_disable(config, {"path": str(meant)})])
            message = f"The skill {path.name} is still on: `path` in `skills.config` must end in SKILL.md."
            survey.problem(config.user.path, message, fix=fix)
    for layer in config.setting(*_RULES):
        if layer.scope is Scope.PROJECT:
            message = f"Codex ignores `skills.config` in a project's file. It works in {config.user.path}."
            survey.problem(layer.path, message)
    return rules


def _disable(config: Config, selector: dict[str, str]) -> AddToList:
    return config.user.add(_RULES, {**selector, "enabled": False})


def _add_skill(survey: Survey, config: Config, root: Root, file: SkillFile, rules: _Rules, is_listed: bool) -> Skill:
    name = f"{root.plugin.name}:{file.name}" if root.plugin else file.name
    own_rules = [rule for _, rule in sorted(rules.get(name, []) + rules.get(file.real, []))]
    is_off = bool(own_rules) and own_rules[-1].get("enabled") is False

    def switch(state: State, reach: Reach) -> Amendment:
        # An entry equal to the new one would keep it from being added last, where it decides.
        stale = [rule for rule in own_rules if rule.get("enabled") is False and is_off != (state is State.OFF)]
        edits: list[Edit] = [config.user.remove(_RULES, rule) for rule in stale]
        cautions: tuple[str, ...] = ()
        if state is State.OFF:
            # A plugin's path changes with its version.
            edits.append(_disable(config, {"name": name} if root.plugin else {"path": str(file.path)}))
        elif file.is_manual != (state is State.MANUAL):
            edits += policy_edits(survey.view, file.path, state is State.MANUAL)
            cautions = ("This edits the skill's own agents/openai.yaml.",)
        everywhere = root.scope is not Scope.PROJECT or any("name" in rule for rule in stale)
        return Amendment(f"Switch the skill {name}", tuple(edits), cautions, everywhere)

    item = new_item(
        Kind.SKILL,
        root.scope,
        name,
        parent=root.parent,
        path=file.path if file.text else None,
        state=State.OFF if is_off else State.MANUAL if file.is_manual else State.ON,
        barred=None if is_listed else "The skill list is switched off.",
        text="",
        on_demand_text=file.text,
        traits=Trait.CAN_BE_MANUAL if root.scope in (Scope.USER, Scope.PROJECT) else Trait.NONE,
        # The model uses a skill by reading its file, which shows the folder's name.
        traces=(f"skill:{file.place.split('/')[-2:][0]}", f"slash:{name}"),
        since=file.since,
    )
    return Skill(survey.add(item, switch), name, file, root)
