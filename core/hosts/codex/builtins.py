"""What comes with Codex: its prompt, its tools and the settings that take them away."""

from dataclasses import dataclass
from functools import partial

from tare.core.hosts import fixed_sizes
from tare.core.hosts.codex.config import Config
from tare.core.hosts.fixed_sizes import Fixed, Size
from tare.core.hosts.survey import Survey, state_of
from tare.core.hosts.untyped import string
from tare.core.model.baseline import Problem
from tare.core.model.intents import Amendment, Reach, State
from tare.core.model.items import Item, Kind, Scope, Trait, tool_traits

UNLISTED = "unlisted"
SUBAGENTS = "tool:builtin:subagents"
SANDBOXES = ("workspace-write", "read-only", "danger-full-access")
APPROVALS = ("on-request", "never", "untrusted")
_NO_SETTING = "Codex has no setting that takes it away."


@dataclass(frozen=True)
class _Feature:
    keys: tuple[str, ...]
    on: object = True
    off: object = False


_FEATURES = {
    "shell": _Feature(("features", "shell_tool")),
    "web_search": _Feature(("web_search",), "cached", "disabled"),
    "sleep": _Feature(("features", "sleep_tool")),
    "view_image": _Feature(("features", "view_image")),
    "goals": _Feature(("features", "goals")),
}
_ESSENTIAL = {"shell", "exec", "wait", "apply_patch", "tool_search"}
_SHAPE_WORK = {"subagents", "request_user_input", "request_user_input_async", "message_user", "update_plan"}
_TRACED = {*_FEATURES, "subagents", "apply_patch"}


def fixed_part(survey: Survey, config: Config) -> Fixed:
    defaults = (sizes for sizes in fixed_sizes.known(survey.view, survey.setup.machine, "codex") if sizes.is_default)
    model = survey.setup.model or string(config.get("model")) or next(defaults).model
    return fixed_sizes.choose(survey.view, survey.setup, "codex", "Codex", model, stand_in)


def stand_in(model: str, measured: list[str]) -> str:
    """Codex treats a name as the longest of its own that it begins with."""
    return max((name for name in measured if model.rpartition("/")[2].startswith(name)), key=len, default=UNLISTED)


def sandbox(config: Config) -> str:
    mode = config.get("sandbox_mode")
    return str(mode) if mode in SANDBOXES else "workspace-write" if config.trust else "read-only"


def approval(config: Config) -> str:
    policy = config.get("approval_policy")
    return str(policy) if policy in APPROVALS else "untrusted" if config.trust == "untrusted" else "on-request"


def add_builtins(survey: Survey, config: Config, fixed: Fixed) -> None:
    _add_prompt(survey, config, fixed)
    mode = sandbox(config)
    for key, name, part, setting in (
        (
            "permissions",
            "Permissions text",
            f"{mode}:{approval(config)}",
            "include_permissions_instructions",
        ),
        ("environment", "Environment text", mode, "include_environment_context"),
    ):
        state = state_of(config.is_on(setting))
        item = fixed.item(Kind.SYSTEM, key, name, fixed.size(f"{key}:{part}"), state=state, traits=Trait.ESSENTIAL)
        survey.add(item, config.toggle(setting))
    if "tool-list" in fixed:
        survey.add(fixed.wrapper("tool-list", "List of deferred tools", fixed.size("tool-list"), "the deferred tools"))
    for name in dict.fromkeys((*fixed.names("tool:"), *fixed.names("deferred:"))):
        _add_tool(survey, config, fixed, name)


def _add_prompt(survey: Survey, config: Config, fixed: Fixed) -> None:
    text, path, key = None, None, "model_instructions_file"
    if name := string(config.get(key)):
        layer = config.setting(key)[-1]
        path = survey.setup.machine.home / name[2:] if name.startswith("~/") else layer.path.parent / name
        with survey.reading():
            text = (survey.view.text(path) or "").strip()
            if not text:
                survey.problems.append(Problem(layer.path, f"`{key}` names a missing or empty file, so Codex stops."))
    elif inline := string(config.get(key := "instructions")):
        layer = config.setting(key)[-1]
        text, path = inline, layer.path
    if not text:
        lock = "Only a prompt of your own, named by `model_instructions_file`, replaces it."
        survey.add(fixed.item(Kind.SYSTEM, "prompt", "System prompt", fixed.size("prompt"), lock=lock))
        return
    survey.add(
        Item(
            id=f"system:{layer.scope}:prompt",
            kind=Kind.SYSTEM,
            name="System prompt",
            scope=layer.scope,
            path=path,
            text=text,
            lock=f"It replaces Codex's own prompt. Remove `{key}` from {layer.path.name} to get that back.",
        )
    )


def _add_tool(survey: Survey, config: Config, fixed: Fixed, name: str) -> None:
    size = fixed.size(f"tool:{name}").plus(fixed.size(f"deferred:{name}"))
    # The web tool that is nested in `exec` needs OpenAI's own service.
    if name == "web_search" and "tool:exec" in fixed and string(config.get("model_provider")) not in ("", "openai"):
        return
    item = partial(
        fixed.item,
        Kind.TOOL,
        name,
        name,
        size,
        traits=tool_traits(name, _ESSENTIAL, _SHAPE_WORK),
        traces=(f"tool:{name}",) if name in _TRACED else (),
    )
    if name == "subagents":
        _add_subagents(survey, config, fixed, item)
    elif feature := _FEATURES.get(name):
        state = state_of(config.get(*feature.keys) != feature.off)
        survey.add(item(state=state), config.toggle(*feature.keys, on=feature.on, off=feature.off))
    else:
        survey.add(item(lock=_NO_SETTING))


def _add_subagents(survey: Survey, config: Config, fixed: Fixed, item: "partial[Item]") -> None:
    old_key, new_key = ("features", "multi_agent"), ("agents", "enabled")
    old_key_is_off = not config.is_on(*old_key)
    old_key_counts = "subagent-role" not in fixed

    def switch(state: State, reach: Reach) -> Amendment:
        keys = [new_key, old_key] if state is State.ON and old_key_is_off else [new_key]
        edits = [edit for key in keys for edit in config.edits(key, state is State.ON, config.target(reach))]
        return config.amendment("Set agents.enabled", edits)

    is_on = config.is_on(*new_key) and not (old_key_is_off and old_key_counts)
    survey.add(item(state=state_of(is_on)), switch)
    if is_on and old_key_is_off:
        layer = config.setting(*old_key)[-1]
        fix = switch(State.OFF, Reach.PROJECT if layer.scope is Scope.PROJECT else Reach.USER)
        message = f"`features.multi_agent = false` does nothing on {fixed.model}. `agents.enabled = false` works."
        survey.problems.append(Problem(layer.path, message, SUBAGENTS, fix))


def deferred_room(survey: Survey, fixed: Fixed) -> Size:
    """What Codex's own entries take of the list of deferred tools."""
    size = fixed.size("tool-list")
    for name in fixed.names("deferred:"):
        if f"tool:builtin:{name}" in survey.items and survey.is_sent(f"tool:builtin:{name}"):
            size = size.plus(fixed.size(f"deferred:{name}"))
    return size
