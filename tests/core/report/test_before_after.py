from tare.core.costs.projection import Workload, project
from tare.core.model.baseline import Baseline
from tare.core.model.intents import State
from tare.core.model.items import Basis, Item, Kind, Scope
from tare.core.report.before_after import before_after
from tare.core.report.document import Table


def item(name, kind, tokens, **fields):
    return Item(id=name, kind=kind, name=name, scope=Scope.USER, tokens=tokens, **fields)


def report(before, after):
    sides = [Baseline("host", "model", tuple(items)) for items in (before, after)]
    return before_after(*sides, project(sides[0].total_tokens, sides[1].total_tokens, Workload(10, 2)), "")


def rows(document, title):
    section = next(section for section in document.sections if section.title == title)
    return next(block.rows for block in section.blocks if isinstance(block, Table))


def test_changes_roll_children_up_show_side_effects_and_add_up():
    off = {"state": State.OFF, "enabled": False}
    before = [
        item("db", Kind.MCP_SERVER, 40),
        item("query", Kind.MCP_TOOL, 60, parent="db"),
        item("CLAUDE.md", Kind.RULE, 50),
        item("AGENTS.md", Kind.RULE, 0, enabled=False),
        item("pdf", Kind.SKILL, 5),
        item("sql", Kind.SKILL, 7),
    ]
    after = [
        item("db", Kind.MCP_SERVER, 0, **off),
        item("query", Kind.MCP_TOOL, 0, parent="db", enabled=False),
        item("CLAUDE.md", Kind.RULE, 0, **off),
        item("AGENTS.md", Kind.RULE, 30),
        item("pdf", Kind.SKILL, 15),
        item("sql", Kind.SKILL, 7),
    ]
    document = report(before, after)
    assert [(row[0], row[2], row[5]) for row in rows(document, "What changed")] == [
        ("db", "Switched off", -100),
        ("CLAUDE.md", "Switched off", -50),
        ("pdf", "Size changed", 10),
        ("AGENTS.md", "Side effect", 30),
    ]
    assert document.data["weekly_tokens_saved"] == 110 * 20


def test_an_unknown_size_is_never_zero():
    before = [item("db", Kind.MCP_SERVER, None, basis=Basis.UNKNOWN)]
    document = report(before, [item("db", Kind.MCP_SERVER, 0, state=State.OFF, enabled=False)])
    for title in ("By layer", "What changed", "By item"):
        assert rows(document, title)[0][-3:] == [None, 0, None]
    assert document.figures[2].value == "unknown"


def test_a_heavier_baseline_is_not_called_a_saving():
    document = report([item("a", Kind.RULE, 100)], [item("a", Kind.RULE, 150)])
    assert (document.figures[1].label, document.figures[1].value) == ("Tokens added a week", "1 k")
