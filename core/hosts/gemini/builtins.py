"""What comes with Gemini CLI: its prompt, its tools and the settings that take them away."""

from dataclasses import replace
from functools import partial

from tare.core.hosts.gemini.policies import Policies
from tare.core.hosts.gemini.settings import Settings
from tare.core.hosts.gemini.tree import folder_tree, is_in_git
from tare.core.hosts.kit import fixed_sizes
from tare.core.hosts.kit.fixed_sizes import Fixed, Size
from tare.core.hosts.kit.items import new_item
from tare.core.hosts.kit.paths import resolved
from tare.core.hosts.kit.survey import Survey
from tare.core.hosts.kit.untyped import string
from tare.core.model.intents import Amendment, Reach, State
from tare.core.model.items import Basis, Kind, Scope, tool_traits

MODERN, LEGACY = "gemini-3.8-flash", "gemini-2.5-pro"
PROMPT = "system:builtin:prompt"
# Tools that have a setting of their own, which also takes away what the prompt says of them.
FEATURES = {"update_topic": ("general", "topicUpdateNarration"), "enter_plan_mode": ("general", "plan", "enabled")}
_TREE = ("context", "includeDirectoryTree")
_SHAPE_WORK = {"ask_user", "enter_plan_mode", "exit_plan_mode", "invoke_agent", "update_topic"}
_ESSENTIAL = {
    *("read_file", "write_file", "replace", "list_directory", "grep_search", "glob"),
    *("run_shell_command", "activate_skill"),
}


def fixed_part(survey: Survey, settings: Settings) -> Fixed:
    chosen = survey.setup.model or survey.setup.machine.env.get("GEMINI_MODEL") or string(settings.get("model", "name"))
    # `auto` and the other aliases are settled anew for each prompt.
    model = chosen if "-" in chosen and not chosen.startswith("auto") else LEGACY if "2.5" in chosen else MODERN
    fixed = fixed_sizes.choose(survey.view, survey.setup, "gemini", "Gemini CLI", model, stand_in)
    return replace(fixed, basis=Basis.ESTIMATED)


def stand_in(model: str, measured: list[str]) -> str:
    return model if model in measured else LEGACY if model.startswith(("gemini-1", "gemini-2")) else MODERN


def add_builtins(survey: Survey, settings: Settings, fixed: Fixed, policies: Policies) -> None:
    _add_prompt(survey, settings, fixed)
    for name in fixed.names("tool:"):
        keys = FEATURES.get(name)
        is_on = not policies.hides(name) and (keys is None or settings.is_on(*keys))
        size = fixed.size(f"tool:{name}")
        about = fixed.size(f"about:{name}") if has_own_prompt(survey) else Size()
        # Topic updates stay in the prompt while only their tool is denied. Without plan mode, the prompt may grow.
        stays = name == "update_topic" and not is_on and settings.is_on(*FEATURES[name])
        size = size.plus(about, about.chars > 0)
        if stays or (is_on and about.chars < 0):
            prompt = survey.items[PROMPT]
            survey.change(PROMPT, chars=(prompt.chars or 0) + about.chars, tokens=(prompt.tokens or 0) + about.tokens)
        traits = tool_traits(name, _ESSENTIAL, _SHAPE_WORK)
        item = fixed.item(Kind.TOOL, name, name, size, on=is_on, lock=policies.lock(name), traits=traits)
        survey.add(item, partial(_switch_tool, settings, policies, name))
    survey.add(fixed.part("session", "Session context", "It is always sent."))
    _add_tree(survey, settings, fixed)


def has_tool(survey: Survey, name: str) -> bool:
    return survey.is_sent(f"tool:builtin:{name}")


def has_own_prompt(survey: Survey) -> bool:
    """A prompt of the user's also replaces the lists of skills and subagents."""
    return PROMPT in survey.items


def _add_prompt(survey: Survey, settings: Settings, fixed: Fixed) -> None:
    project = survey.setup.project
    given = survey.setup.machine.env.get("GEMINI_SYSTEM_MD", "").strip()
    if given.lower() not in ("", "0", "false"):
        name = ".gemini/system.md" if given.lower() in ("1", "true") else given
        path = resolved(name, project, settings.home.parent)
        with survey.reading():
            if survey.view.is_file(path):
                text = (survey.view.text(path) or "").strip()
                lock = "It replaces Gemini CLI's own prompt. Unset GEMINI_SYSTEM_MD to get that back."
                survey.add(
                    new_item(Kind.SYSTEM, Scope.USER, "System prompt", "prompt", path=path, text=text, lock=lock)
                )
                return
    lock = "Only a prompt of your own, named by the variable GEMINI_SYSTEM_MD, replaces it."
    survey.add(fixed.part("prompt", "System prompt", lock))
    if is_in_git(survey.view, project):
        survey.add(fixed.part("git", "Git instructions", "It is sent in every git repository."))


def _switch_tool(settings: Settings, policies: Policies, name: str, state: State, reach: Reach) -> Amendment:
    keys = FEATURES.get(name)
    if keys is None or (state is State.ON and settings.is_on(*keys)):
        return policies.switch(name, state, reach)
    return settings.assigned(keys, state is State.ON, reach)


def _add_tree(survey: Survey, settings: Settings, fixed: Fixed) -> None:
    text = ""
    if is_on := settings.is_on(*_TREE):
        filters = (
            settings.is_on("context", "fileFiltering", key) for key in ("respectGitIgnore", "respectGeminiIgnore")
        )
        text, is_cut = survey.view.remember(folder_tree, survey.setup.project, *filters)
    wording = fixed.size("tree").plus(fixed.size("tree-cut"), is_on and is_cut)
    item = fixed.item(Kind.SYSTEM, "folder-tree", "Folder tree", fixed.beside(text, wording), text=text)
    settings.feature(survey, item, *_TREE)
