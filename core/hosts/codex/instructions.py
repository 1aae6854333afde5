"""AGENTS.md files, `developer_instructions` and the command rules that Codex lists."""

import ast
import json
import warnings
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from tare.core.formats.view import View
from tare.core.hosts.codex.builtins import approval
from tare.core.hosts.codex.settings import Config
from tare.core.hosts.kit.fixed_sizes import Fixed
from tare.core.hosts.kit.items import file_item, group_item, new_item, system_item
from tare.core.hosts.kit.renaming import by_renaming, named_files
from tare.core.hosts.kit.shelves import Place, Shelf, files_ending
from tare.core.hosts.kit.survey import Survey
from tare.core.hosts.kit.untyped import as_strings, string
from tare.core.model.edits import SetContent, Target
from tare.core.model.errors import TareError, Unreadable
from tare.core.model.intents import Amendment, Reach, State
from tare.core.model.items import Item, Kind, Scope, Trait

_OVERRIDE = "AGENTS.override.md"
_NAMES = (_OVERRIDE, "AGENTS.md")
_LIMIT_KEY = "project_doc_max_bytes"
_LIMIT = 32_768
_PROJECT_DIVIDER = "\n\n--- project-doc ---\n\n"


def add_instructions(survey: Survey, config: Config, fixed: Fixed) -> None:
    has_global = _add_global(survey, config)
    project_files = _add_project(survey, config)
    if has_global or project_files:
        place = f" for {survey.setup.project}" if project_files else ""
        gaps = _PROJECT_DIVIDER * (has_global and project_files > 0) + "\n\n" * (project_files - 1)
        frame = f"# AGENTS.md instructions{place}\n\n<INSTRUCTIONS>\n{gaps}\n</INSTRUCTIONS>"
        lock = "It goes with the last of the instruction files."
        survey.add(system_item("instructions", "Frame of the instruction files", lock, text=frame))
    _add_developer_instructions(survey, config)
    _add_command_rules(survey, config, fixed)


def _raw(survey: Survey, path: Path) -> bytes:
    with survey.reading():
        survey.view.text(path)  # For its limit on size.
        return survey.view.read(path) or b""
    return b""


def _add_global(survey: Survey, config: Config) -> bool:
    chosen = None
    for folder, name, path in survey.view.remember(named_files, (config.home,), _NAMES):
        text, barred = _raw(survey, path).decode(errors="replace").strip(), chosen and f"{chosen} takes its place."
        item = file_item(survey.view, Kind.RULE, Scope.USER, name, path, text=text, barred=barred)
        if survey.is_sent(survey.add(item, by_renaming(folder / name, everywhere=True))) and text:
            chosen = name
    return chosen is not None


def _add_project(survey: Survey, config: Config) -> int:
    """How many files are sent."""
    given = (*_NAMES, *as_strings(config.get("project_doc_fallback_filenames")))
    names = tuple(name for name in dict.fromkeys(given) if Path(name).name == name and name not in ("", ".."))
    files = survey.view.remember(named_files, config.folders, names)
    if not files:
        return 0
    room = limit = config.count(_LIMIT_KEY, _LIMIT)
    barred = "Codex leaves them out of a project that is marked untrusted." if config.trust == "untrusted" else None
    group = group_item(Kind.RULE, Scope.PROJECT, "Project instructions", "all-files", barred=barred)
    parent = config.feature(survey, group, _LIMIT_KEY, on=_LIMIT, off=0)
    chosen: dict[Path, str] = {}
    sent = 0
    for folder, name, path in files:
        raw, is_renamed = _raw(survey, path), path != folder / name
        if name == _OVERRIDE and not raw.strip() and not is_renamed:
            chosen[folder] = ""
            continue
        is_hidden, is_chosen = chosen.get(folder) == "", folder not in chosen and not is_renamed
        text = (raw[:room] if is_chosen and limit else raw).decode(errors="replace")
        is_cut = is_chosen and 0 <= room < len(raw) and limit > 0
        label = (folder / name).relative_to(config.folders[0]).as_posix()
        item = replace(
            file_item(survey.view, Kind.RULE, Scope.PROJECT, label, path, on=not (is_renamed or is_hidden)),
            parent=parent,
            text=text if text.strip() else "",
            enabled=is_chosen,
            traits=Trait.OVERLONG if is_cut else Trait.NONE,
            notes=(f"{chosen[folder]} takes its place.",) if chosen.get(folder) else (),
        )
        shadow = partial(_shadow, survey.view, folder)
        by_name = is_renamed or name == _OVERRIDE
        item_id = survey.add(item, by_renaming(folder / name, everywhere=False) if by_name else shadow)
        if is_cut:
            message = f"Codex sends only the first {room:,} bytes: a project's instruction files share {limit:,}."
            survey.problem(path, message, item_id)
        if is_chosen:
            chosen[folder] = name
            room -= min(room, len(raw)) if text.strip() else 0
            sent += bool(text.strip())
    return sent if survey.is_sent(parent) else 0


def _shadow(view: View, folder: Path, state: State, reach: Reach) -> Amendment:
    """An empty override hides a folder's file from Codex alone, and leaves the file as it is."""
    path = folder / _OVERRIDE
    current = view.read(path)
    if current is not None and current.strip():
        raise TareError(f"{_OVERRIDE} already takes its place. Switch that off first.")
    if state is State.ON:
        edit = SetContent(Target(path), None, None if current is None else current.decode())
        return Amendment(f"Remove the empty {_OVERRIDE}", (edit,))
    edits = (SetContent(Target(path), ""),) if current is None else ()
    return Amendment(f"Add an empty {_OVERRIDE}", edits, personal=(path,))


def _add_developer_instructions(survey: Survey, config: Config) -> None:
    key = "developer_instructions"
    layers = [layer for layer in config.setting(key) if string(layer.get(key))]
    if not layers:
        return
    layer, project = layers[-1], config.target(Reach.PROJECT)
    by_hand = f"Switching it off in {layer.path.name} would erase your text. Comment the key out there."

    def switch(state: State, reach: Reach) -> Amendment:
        if state is State.ON:
            return config.amendment(f"Unset {key}", [blank.unset((key,)) for blank in config.setting(key)[-1:]])
        if reach is Reach.USER:
            raise TareError(by_hand)
        return config.amendment(f"Set {key}", [project.set((key,), "")])

    # Not a rule: its file is no prose that could be edited or moved.
    item = new_item(Kind.SYSTEM, layer.scope, key, path=layer.path, text=layer.values[key], on=bool(config.get(key)))
    survey.add(replace(item, lock=by_hand if project in (layer, config.user) else None), switch)


def _add_command_rules(survey: Survey, config: Config, fixed: Fixed) -> None:
    is_listed = approval(config) == "on-request" and survey.is_sent("system:builtin:permissions")
    lock = "The file also holds your security rules, so Tare leaves it alone. Edit it by hand."
    seen: set[str] = set()
    places = [Place(layer.path.with_name("rules"), layer.scope) for layer in config.layers]
    for item, allowed in _COMMAND_RULES.gather(survey.view, places, survey):
        if lines := [line for line in allowed if line not in seen]:
            survey.add(replace(item, text="".join(lines), enabled=is_listed, lock=lock))
            seen.update(lines)
    if seen and is_listed:
        survey.add(fixed.wrapper("prefixes", "List of approved commands", fixed.size("+prefixes"), "the allow rules"))


def _allowed_prefixes(view: View, place: Place, path: Path) -> tuple[Item, list[str]]:
    """Starlark is a subset of Python, so its calls can be read without running them."""
    lines = []
    try:
        with warnings.catch_warnings(action="ignore"):
            nodes = ast.parse(view.text(path) or "").body
        for call in (node.value for node in nodes if isinstance(node, ast.Expr)):
            if isinstance(call, ast.Call) and isinstance(call.func, ast.Name) and call.func.id == "prefix_rule":
                given = {word.arg: ast.literal_eval(word.value) for word in call.keywords}
                first, *rest = given["pattern"] if "pattern" in given else ast.literal_eval(call.args[0])
                words = [f"[{'|'.join(word)}]" if len(as_strings(word)) > 1 else as_strings(word)[0] for word in rest]
                if given.get("decision", "allow") == "allow":
                    lines += [f"- {json.dumps([name, *words], ensure_ascii=False)}\n" for name in as_strings(first)]
    except (SyntaxError, ValueError, TypeError, IndexError, RecursionError, MemoryError) as error:
        raise Unreadable(path, "Tare understands only `prefix_rule` calls whose values are written out") from error
    return new_item(Kind.SYSTEM, place.scope, f"rules/{path.name}", path=path), list(dict.fromkeys(lines))


_COMMAND_RULES = Shelf(files_ending(".rules", depth=0), _allowed_prefixes)
