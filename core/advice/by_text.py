"""Ideas that come from the configuration alone."""

import difflib
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress

from tare.core.advice.editing import editable
from tare.core.advice.ideas import Idea, Situation, Topic, label
from tare.core.advice.marks import Fault, marks_in
from tare.core.advice.sections import sections_of, without_frontmatter
from tare.core.costs.figures import count, percent, plural
from tare.core.model.errors import TareError
from tare.core.model.intents import Reach, State, Switch
from tare.core.model.items import Item, Kind, Trait

NEARLY_THE_SAME = 0.8
LONG_LINE_TOKENS = 200
LOUD_HOOK_TOKENS = 300
LARGE_FILE_TOKENS = 800
_HEAVIEST_SECTIONS = 3
_PHRASE_WORDS = 4
_LISTED_KINDS = (Kind.SKILL, Kind.COMMAND, Kind.AGENT)
_NAMED = 12
_TELLING_CHARS = 200  # Shorter bodies can be alike by chance.


def repeated_rules(situation: Situation) -> Iterator[Idea]:
    """The longer text, or the earlier of two alike, is kept. What one suggestion keeps, no other drops."""
    removable = {item.id for item in situation.removable}
    texts = [
        (item, _words(situation, item))
        for item in situation.baseline.items
        if item.kind is Kind.RULE and item.text and item.tokens
    ]
    kept: dict[tuple[str, ...], list[Item]] = defaultdict(list)
    for item, words in sorted(texts, key=lambda pair: -len(pair[1])):
        phrases = set(zip(*(words[start:] for start in range(_PHRASE_WORDS)), strict=False))
        shared = Counter(other.id for phrase in phrases for other in kept.get(phrase, ()))
        other_id, common = next(iter(shared.most_common(1)), ("", 0))
        other = situation.baseline.by_id.get(other_id)
        if (
            not other
            or common < NEARLY_THE_SAME * len(phrases)
            or item.id not in removable
            or item in situation.lineage(other)
        ):
            for phrase in phrases:
                kept[phrase].append(item)
            continue
        whole = _lines(situation, item) in _lines(situation, other) and item.id not in situation.baseline.children
        yield Idea(
            Topic.DUPLICATE,
            f"Switch off {item.name} ({item.scope}), which repeats {other.name} ({other.scope})",
            (item.id,),
            f"{'All' if whole else percent(common / len(phrases))} of its text is also in {other.path}.",
            "Nothing: the same text is still sent once." if whole else "Whatever only this file says or imports.",
            (Switch(item.id, State.OFF, Reach.PROJECT),),
            sound=whole,
            comparison="" if whole else _differences(situation, item, other),
        )


def large_files(situation: Situation) -> Iterator[Idea]:
    bench = situation.bench
    for item in sorted(situation.baseline.items, key=lambda item: -(item.tokens or 0)):
        is_sent_whole = item.kind in (Kind.RULE, Kind.MEMORY) and item.on_demand_text is None
        tokens = item.tokens or 0
        if not (tokens >= LARGE_FILE_TOKENS and is_sent_whole and editable(item)) or item.id in situation.protected:
            continue
        share = percent(tokens / situation.baseline.total_tokens)
        facts = [f"It is {count(tokens)} tokens, {share} of every request."]
        with suppress(TareError):
            parts = sorted((each for each in sections_of(bench, item) if each.level), key=lambda each: -each.tokens)
            if len(parts) > 1:
                named = ", ".join(f"{each.heading} ({count(each.tokens)})" for each in parts[:_HEAVIEST_SECTIONS])
                facts.append(f"The heaviest sections: {named}.")
        faults = Counter(mark.fault for mark in marks_in(bench, item, _body(situation, item).replace("\r\n", "\n")))
        if faults:
            facts.append(f"It has {' and '.join(plural(faults[each], each) for each in Fault if faults[each])}.")
        gives_up = "What you cut." + " Text that you move is loaded when it is needed." * bool(
            bench.host.on_demand_forms()
        )
        yield Idea(Topic.LARGE_FILE, f"Trim {item.name} ({item.scope})", (item.id,), " ".join(facts), gives_up)


def repeated_skills(situation: Situation) -> Iterator[Idea]:
    twins: dict[tuple[Kind, str], list[Item]] = defaultdict(list)
    for item in situation.baseline.items:
        if (
            item.kind in _LISTED_KINDS
            and item.tokens
            and item.on_demand_text
            and len(item.on_demand_text) > _TELLING_CHARS
        ):
            twins[item.kind, item.on_demand_text].append(item)
    removable = {item.id for item in situation.removable}
    for items in twins.values():
        kept, *others = sorted(items, key=lambda item: (item.id in removable, -situation.findings[item.id].uses))
        if others := [item for item in others if item.id in removable]:
            yield Idea(
                Topic.DUPLICATE,
                f"Switch off {plural(len(others), 'copy', 'copies')} of {label(kept)}",
                tuple(item.id for item in others),
                f"The same text as {kept.path} is listed again as {_names(others)}.",
                "The other names stop working.",
                tuple(situation.switch(item) for item in others),
            )


def servers_in_full(situation: Situation) -> Iterator[Idea]:
    bench = situation.bench
    for item in situation.baseline.items:
        if item.kind is Kind.MCP_SERVER and item.enabled and item.id not in situation.protected:
            with suppress(TareError):
                if amendment := bench.host.defer(bench.view, bench.setup, item):
                    evidence = "Its whole schemas go with every request, where the names of its tools would do."
                    gives_up = "The agent looks a tool up before it first uses it."
                    yield Idea(Topic.DEFER, amendment.title, (item.id,), evidence, gives_up, (amendment,))


def descriptions(situation: Situation) -> Iterator[Idea]:
    listed = [
        item
        for item in situation.baseline.items
        if item.kind in _LISTED_KINDS and item.enabled and not item.fixed and item.id not in situation.protected
    ]
    overlong = [item for item in listed if Trait.OVERLONG in item.traits or (item.tokens or 0) > LONG_LINE_TOKENS]
    cases = (
        (
            overlong,
            "Shorten {}",
            "overlong description",
            f"Each is over {LONG_LINE_TOKENS} tokens, or so long that the host cuts it",
        ),
        (
            [item for item in listed if Trait.UNDESCRIBED in item.traits and item.tokens],
            "Write {}",
            "missing description",
            "The model cannot tell when to use them",
        ),
        (
            [item for item in listed if Trait.CROWDED_OUT in item.traits],
            "Make room for {}",
            "crowded-out description",
            "The list is full, so the model sees little more than their names. Switching others off helps",
        ),
    )
    for items, title, noun, reason in cases:
        if items:
            ids = tuple(item.id for item in items)
            yield Idea(
                Topic.DESCRIPTION,
                title.format(plural(len(items), noun)),
                ids,
                f"{reason}: {_names(items)}.",
                "Nothing.",
                trims=items is overlong,
            )


def loud_hooks(situation: Situation) -> Iterator[Idea]:
    removable = {item.id for item in situation.removable}
    for item in situation.baseline.items:
        if item.kind is Kind.HOOK and (item.tokens or 0) >= LOUD_HOOK_TOKENS and item.id not in situation.protected:
            evidence = f"{item.name} prints {count(item.tokens)} tokens at start-up, and every request resends them."
            plugin = situation.baseline.by_id.get(item.parent or "")
            if plugin and plugin.id in removable:
                title, gives_up = (
                    f"Switch off {label(plugin)}, whose hook prints a lot",
                    "All that it brings, hooks too.",
                )
                yield Idea(Topic.HOOK, title, (plugin.id,), evidence, gives_up, (situation.switch(plugin),))
            else:
                yield Idea(Topic.HOOK, f"Make the hook {item.name} print less", (item.id,), evidence, "What you cut.")


def mistakes(situation: Situation) -> Iterator[Idea]:
    for problem in situation.baseline.problems:
        if problem.item_id in situation.protected:
            continue
        fix, name = problem.fix, problem.path.name if problem.path else "the configuration"
        if isinstance(fix, Switch):
            item = situation.baseline.by_id.get(fix.item_id)
            title = f"Switch {fix.state} {label(item) if item else fix.item_id}, as was meant"
            gives_up = "The agent can no longer use it." if fix.state is State.OFF else "Nothing."
        else:
            title = fix.title if fix else f"Mend {name}"
            gives_up = " ".join(fix.cautions if fix else ()) or "Nothing: it starts to do what it says."
        evidence = f"{problem.path}: {problem.message}" if problem.path else problem.message
        ids = (problem.item_id,) if problem.item_id else ()
        yield Idea(Topic.MISTAKE, title, ids, evidence, gives_up, (fix,) if fix else ())


def _names(items: list[Item]) -> str:
    rest = f" and {len(items) - _NAMED} more" if len(items) > _NAMED else ""
    return ", ".join(item.name for item in items[:_NAMED]) + rest


def _differences(situation: Situation, item: Item, kept: Item) -> str:
    """As a diff. What only `kept` says is left out where it replaces nothing, as that may be most of a long file."""
    ours, theirs = (
        [line.strip() for line in _body(situation, each).splitlines() if line.strip()] for each in (item, kept)
    )
    lines = []
    for kind, start, end, first, last in difflib.SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes():
        if kind != "equal" and (lost := [line for line in ours[start:end] if line not in theirs]):
            others = [line for line in theirs[first:last] if line not in ours]
            lines += [f"- {line}" for line in lost]
            close = (difflib.get_close_matches(line, others, 1) for line in lost)
            lines += [f"+ {line}" for line in dict.fromkeys(line for found in close for line in found)]
    legend = f"@@ - is the copy that would go, + is {kept.name} ({kept.scope}) @@"
    return "\n".join((legend, *lines)) if lines else ""


def _body(situation: Situation, item: Item) -> str:
    """The file's own text. What is sent also names the file, which would make every copy differ."""
    with suppress(TareError):
        return without_frontmatter(situation.bench.view.text(item.path) or "") if item.path else ""
    return ""


def _words(situation: Situation, item: Item) -> list[str]:
    return _body(situation, item).casefold().split()


def _lines(situation: Situation, item: Item) -> str:
    """Its lines that are really sent, in a form in which one text is a substring of another only by whole lines."""
    lines = (line.strip() for line in _body(situation, item).splitlines())
    return "".join(f"\n{line}\n" for line in lines if line and line in (item.text or ""))
