"""The names that programs may use, and their parameters.

At a release, `python -m tests.support.released` renews the list that is kept of them.
"""

import ast
import enum
import importlib
import inspect
import pkgutil
from pathlib import Path

KEPT = Path(__file__).parents[1] / "fixtures" / "released-names.txt"
_MARKS = {inspect.Parameter.VAR_POSITIONAL: "*", inspect.Parameter.VAR_KEYWORD: "**"}


def parameters(value):
    """As in `a, b=, *, c`, where `=` marks a default. None for what is not called, or has no signature."""
    if not (inspect.isroutine(inspect.unwrap(value)) or inspect.isclass(value)) or isinstance(value, enum.EnumType):
        return None
    try:
        listed = [each for each in inspect.signature(value).parameters.values() if not each.name.startswith("_")]
    except (TypeError, ValueError):
        return None
    words = []
    for each in listed:
        if each.kind is each.KEYWORD_ONLY and not any(word.startswith("*") for word in words):
            words.append("*")
        words.append(_MARKS.get(each.kind, "") + each.name + "=" * (each.default is not each.empty))
    return words


def _defined(body):
    """The public names that these statements bind, each with its statement."""
    for node in body:
        names = []
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            names = [node.name]
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            targets = [each for target in targets for each in getattr(target, "elts", [target])]
            names = [target.id for target in targets if isinstance(target, ast.Name)]
            names = ast.literal_eval(node.value) if names == ["__all__"] else names
        elif isinstance(node, ast.ImportFrom):
            names = [alias.name for alias in node.names if alias.asname == alias.name]
        yield from ((name, node) for name in names if not name.startswith("_"))


def _line(name, value):
    words = parameters(value)
    return f"  {name}" if words is None else f"  {name}({', '.join(words)})"


def _lines(module):
    for name, node in dict(_defined(ast.parse(inspect.getsource(module) or "").body)).items():
        value = getattr(module, name)
        yield _line(name, value) if isinstance(node, ast.FunctionDef | ast.ClassDef) else f"  {name}"
        if isinstance(node, ast.ClassDef):
            members = dict(_defined(node.body))
            for inner in ast.walk(node):
                is_set = isinstance(inner, ast.Attribute) and isinstance(inner.ctx, ast.Store)
                if is_set and getattr(inner.value, "id", "") == "self" and not inner.attr.startswith("_"):
                    members.setdefault(inner.attr, inner)
            for member, inner in members.items():
                yield _line(f"{name}.{member}", getattr(value, member) if isinstance(inner, ast.FunctionDef) else None)


def listing():
    for package in map(importlib.import_module, ("tare.core", "tare.gui")):
        for found in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            if not found.name.endswith("__main__"):
                yield found.name
                yield from _lines(importlib.import_module(found.name))


if __name__ == "__main__":
    KEPT.write_text("".join(f"{line}\n" for line in listing()), encoding="utf-8")
