"""The header of a skill, a rule or a subagent, for the hosts that read it as strict YAML 1.2."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from tare.core.hosts.kit.shelves import Skipped
from tare.core.model import limits

if TYPE_CHECKING:
    from yaml import Node

_HEADER = re.compile(r"---[ \t]*\r?\n(.*?)(?:^---|\Z)", re.S | re.M)
_PLAIN_LINE = re.compile(r"([A-Za-z][\w-]*): +([A-Za-z](?:(?!: | #)[ -~])*?(?<!:)) *\r?")
_WORDS = {
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
    **dict.fromkeys(("null", "Null", "NULL", "~", ""), None),
}
_HEADER_CHARS = 64_000
_DEPTH = 3
PAGE = re.compile(r"---[ \t]*\r?\n(.*?)\r?\n---[ \t]*(?:\r?\n(.*))?\Z", re.S)


class BadHeader(Exception):
    pass


@lru_cache(maxsize=1024)
def read(text: str) -> dict[str, Any]:
    """Empty where there is no header. Scalars stay text, except true, false and null. The result is shared."""
    header = found[1] if (found := _HEADER.match(text)) else ""
    if len(header) > _HEADER_CHARS:
        raise BadHeader("it does not end with a `---` line")
    # Most headers are a few plain lines, which spares loading the YAML library.
    lines = [_PLAIN_LINE.fullmatch(line) for line in header.split("\n") if line.strip("\r ")]
    fields = {line[1]: _WORDS.get(line[2], line[2]) for line in lines if line}
    return fields if len(fields) == len(lines) else _read_yaml(header)


def read_page(
    text: str, second_try: Callable[[str], dict[str, Any]] | None = None, form: re.Pattern[str] = PAGE
) -> tuple[dict[str, Any], str]:
    """The fields and the body of a file that the host skips unless it has a header, the first group of `form`.

    `second_try` is given a header that is not YAML, and may raise `BadHeader` too.
    """
    if not (page := form.match(text)):
        raise Skipped("it has no header between `---` lines")
    body = (page[2] or "").strip()
    try:
        return read(f"---\n{page[1]}"), body
    except BadHeader as error:
        if second_try:
            with suppress(BadHeader):
                return second_try(page[1]), body
        raise Skipped(f"its header is not valid YAML ({error})") from error


def _read_yaml(header: str) -> dict[str, Any]:
    import yaml

    # The compiled loader overflows the stack on very deep nesting.
    is_shallow = sum(map(header.count, ("[", "{", "- ", "? "))) < limits.NESTING
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader) if is_shallow else yaml.SafeLoader
    try:
        fields = _value(yaml.compose(header, loader), _DEPTH, {})
    except yaml.MarkedYAMLError as error:
        line = f" on line {error.problem_mark.line + 2}" if error.problem_mark else ""
        # A password that starts with `*` or `!` would be quoted as an alias or a tag.
        problem = re.sub(r"(?<=alias|andle) '.*", "", error.problem or "")
        raise BadHeader(f"{problem}{line}") from error
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise BadHeader("it holds characters or nesting that YAML does not allow") from error
    return fields if isinstance(fields, dict) else {}


def _value(node: "Node | None", depth: int, known: dict[int, Any]) -> Any:
    """Each node is built once and only the top levels at all, so aliases cannot multiply."""
    import yaml

    if isinstance(node, yaml.ScalarNode):
        return node.value if node.style else _WORDS.get(node.value, node.value)
    if node is None or not depth:
        return None
    if id(node) not in known:
        if isinstance(node, yaml.SequenceNode):
            known[id(node)] = [_value(entry, depth - 1, known) for entry in node.value]
        else:
            pairs = [(key.value, value) for key, value in node.value if isinstance(key.value, str)]
            if len(dict(pairs)) < len(pairs):
                raise BadHeader("a key is given twice")
            known[id(node)] = {key: _value(value, depth - 1, known) for key, value in pairs}
    return known[id(node)]
