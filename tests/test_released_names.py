"""Programs written against the last release keep working: its names are all there, and take the same arguments."""

import importlib
import inspect

import pytest

from tests.support.released import KEPT, parameters


def released():
    modules = {}
    for line in KEPT.read_text(encoding="utf-8").splitlines():
        if not line.startswith(" "):
            names = modules[line] = {}
            continue
        name, is_called, listed = line.strip().removesuffix(")").partition("(")
        names[name] = listed.replace(",", " ").split() if is_called else None
    return modules


def has_field(owner, name):
    """Also one that is only declared, or set by a method."""
    return any(
        name in inspect.get_annotations(base)
        or any(name in method.__code__.co_names for method in vars(base).values() if inspect.isfunction(method))
        for base in owner.__mro__
    )


def by_place(words):
    return words[: next((index for index, word in enumerate(words) if word.startswith("*")), None)]


def takes_the_same(old, new):
    """Whether each call that suited `old` suits `new`."""
    old_places, new_places = ([word.rstrip("=") for word in by_place(words)] for words in (old, new))
    kept = all(word == "*" or word in new or f"{word}=" in new for word in old)
    required = {word for word in new if not word.endswith("=") and not word.startswith("*")}
    return kept and new_places[: len(old_places)] == old_places and required <= set(old)


def breaks(module_name, names):
    module = importlib.import_module(module_name)
    for name, old in names.items():
        first, _, member = name.partition(".")
        if not hasattr(module, first):
            yield f"{module_name}.{name} is gone"
            continue
        value = getattr(module, first)
        if member and not hasattr(value, member):
            if old is not None or not has_field(value, member):
                yield f"{module_name}.{name} is gone"
        elif old is not None:
            new = parameters(getattr(value, member) if member else value)
            if new is None or not takes_the_same(old, new):
                yield f"{module_name}.{name} took {old}, and now takes {new}"


@pytest.mark.parametrize("package", ["tare.core", "tare.gui"])
def test_every_released_name_is_there_with_its_parameters(package):
    modules = {name: names for name, names in released().items() if name.startswith(package)}
    assert len(modules) > 50
    assert [fault for name, names in modules.items() for fault in breaks(name, names)] == []


@pytest.mark.parametrize(
    ("new", "suits"),
    [
        ("a b= * c", True),
        ("a= b= d= * c e=", True),
        ("a b= c=", True),
        ("a d= b= * c", False),
        ("a b * c", False),
        ("a b= * c d", False),
        ("a b=", False),
        ("a * b= c", False),
    ],
)
def test_a_parameter_may_only_be_added_last_and_with_a_default(new, suits):
    assert takes_the_same(["a", "b=", "*", "c"], new.split()) is suits
