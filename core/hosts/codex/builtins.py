"""What comes with Codex: its prompt, its tools and the settings that take them away."""

from msgspec.structs import replace

from tare.core.hosts.codex.settings import Config
from tare.core.hosts.kit import fixed_sizes
from tare.core.hosts.kit.fixed_sizes import Fixed, Size
from tare.core.hosts.kit.items import new_item, state_of
from tare.core.hosts.kit.layers import Keys
from tare.core.hosts.kit.paths import resolved
from tare.core.hosts.kit.survey import Survey
from tare.core.hosts.kit.untyped import string
from tare.core.model.intents import Amendment, Reach, State
from tare.core.model.items import Item, Kind, Scope, Trait, tool_traits

UNLISTED = "unlisted"
SUBAGENTS = "tool:builtin:subagents"
SANDBOXES = ("workspace-write", "read-only", "danger-full-access")
APPROVALS = ("on-request", "never", "untrusted")
_NO_SETTING = "Codex has no setting that takes it away."


# A tool's setting, and the values that have it on and off.
_FEATURES: dict[str, tuple[Keys, object, object]] = {
    "shell": (("features", "shell_tool"), True, False),
    "web_search": (("web_search",), "cached", "disabled"),
    "sleep": (("features", "sleep_tool"), True, False),
    "view_image": (("features", "view_image"), True, False),
    "goals": (("features", "goals"), True, False),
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
        ("permissions", "Permissions text", f"{mode}:{approval(config)}", "include_permissions_instructions"),
        ("environment", "Environment text", mode, "include_environment_context"),
    ):
        config.feature(
            survey, fixed.item(Kind.SYSTEM, key, name, fixed.size(f"{key}:{part}"), traits=Trait.ESSENTIAL), setting
        )
    if "tool-list" in fixed:
        survey.add(fixed.wrapper("tool-list", "List of deferred tools", fixed.size("tool-list"), "the deferred tools"))
    for name in dict.fromkeys((*fixed.names("tool:"), *fixed.names("deferred:"))):
        _add_tool(survey, config, fixed, name)


def _add_prompt(survey: Survey, config: Config, fixed: Fixed) -> None:
    text, path, key = None, None, "model_instructions_file"
    if name := string(config.get(key)):
        layer = config.setting(key)[-1]
        path = resolved(name, layer.path.parent, survey.setup.machine.home)
        with survey.reading():
            text = (survey.view.text(path) or "").strip()
            if not text:
                survey.problem(layer.path, f"`{key}` names a missing or empty file, so Codex stops.")
    elif inline := string(config.get(key := "instructions")):
        layer = config.setting(key)[-1]
        text, path = inline, layer.path
    if text:
        lock = f"It replaces Codex's own prompt. Remove `{key}` from {layer.path.name} to get that back."
        survey.add(new_item(Kind.SYSTEM, layer.scope, "System prompt", "prompt", path=path, text=text, lock=lock))
    else:
        lock = "Only a prompt of your own, named by `model_instructions_file`, replaces it."
        survey.add(fixed.part("prompt", "System prompt", lock))


def _add_tool(survey: Survey, config: Config, fixed: Fixed, name: str) -> None:
    # The web tool that is nested in `exec` needs OpenAI's own service.
    if name == "web_search" and "tool:exec" in fixed and string(config.get("model_provider")) not in ("", "openai"):
        return
    size, traits = fixed.size(f"tool:{name}", f"deferred:{name}"), tool_traits(name, _ESSENTIAL, _SHAPE_WORK)
    item = fixed.item(Kind.TOOL, name, name, size, traits=traits, traces=(f"tool:{name}",) if name in _TRACED else ())
    if name == "subagents":
        _add_subagents(survey, config, fixed, item)
    elif name in _FEATURES:
        keys, on, off = _FEATURES[name]
        config.feature(survey, item, *keys, on=on, off=off)
    else:
        survey.add(replace(item, lock=_NO_SETTING))


def _add_subagents(survey: Survey, config: Config, fixed: Fixed, item: Item) -> None:
    old_key, new_key = ("features", "multi_agent"), ("agents", "enabled")
    old_key_is_off = not config.is_on(*old_key)
    old_key_counts = "subagent-role" not in fixed

    def switch(state: State, reach: Reach) -> Amendment:
        keys = [new_key, old_key] if state is State.ON and old_key_is_off else [new_key]
        edits = [edit for key in keys for edit in config.edits(key, state is State.ON, config.target(reach))]
        return config.amendment("Set agents.enabled", edits)

    is_on = config.is_on(*new_key) and not (old_key_is_off and old_key_counts)
    survey.add(replace(item, state=state_of(is_on)), switch)
    if is_on and old_key_is_off:
        layer = config.setting(*old_key)[-1]
        fix = switch(State.OFF, Reach.PROJECT if layer.scope is Scope.PROJECT else Reach.USER)
        message = f"`features.multi_agent = false` does nothing on {fixed.model}. `agents.enabled = false` works."
        survey.problem(layer.path, message, SUBAGENTS, fix)


def deferred_room(survey: Survey, fixed: Fixed) -> Size:
    """What Codex's own entries take of the list of deferred tools."""
    names = [name for name in fixed.names("deferred:") if survey.is_sent(f"tool:builtin:{name}")]
    return fixed.size("tool-list", *(f"deferred:{name}" for name in names))
