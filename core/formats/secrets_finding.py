"""Which values of a configuration are secrets. It knows no host: only the shapes that all of them use."""

import base64
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from enum import IntEnum
from functools import lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

if TYPE_CHECKING:
    from tare.core.model.servers import Server


class Certainty(IntEnum):
    WEAK = 1
    """It may as well be an ordinary word, so it is hidden only in its own server's command and words."""
    LIKELY = 2
    """Hidden everywhere, unless it turns out to be part of an item's id."""
    SURE = 3


Found = Iterator[tuple[str, Certainty]]

_SHORTEST, _SHORTEST_ANYWHERE, _LONGEST = 4, 6, 20_000
_NAME_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_SECRET_WORD = re.compile(
    r"\w*(?:token|secret|passw(?:or)?d|passphrase|credentials?|cookie|(?:api|access|private|secret)key)"
    r"|(?:db|pg)?(?:pass|pwd?)|key|pat|pin|dsn|auth|authorization|bearer|sig|signature"
)
_DESCRIBING_WORD = re.compile(
    r"file|path|dir|sock|url|uri|host|port|endpoint|domain|name|user|username|email|var|vars|env|header|helper|command"
    r"|mode|type|method|provider|scopes?|store|enabled|limit|ttl|ms|model|region|version|level|date|time|at"
)
_VARIABLES = re.compile(r"env|environment|.*headers|userConfig|options|set|query_params", re.I)
_COMMAND_LINE = re.compile(r"args|command|cmd|bash|powershell|notify|.*Helper|.*Command")
_PASSWORD_FLAGS = frozenset({"-p", "-P", "-w", "-k", "-t", "-a"})
_USUAL = frozenset({"password", "postgres", "changeme", "localhost", "required", "optional", "disabled", "production"})

_REFERENCE = re.compile(r"\$\{[^}]{0,200}?(?::-([^}]{0,2000}))?\}|\{(?:env|file):[^}]{0,200}\}")
_PLACEHOLDER = re.compile(r"\$[A-Z_][A-Z0-9_]*|%\w+%|<[\w -]+>|(?i:your)[_ -].*")
_PATH = re.compile(
    r"(?:~|\.{1,2}|[A-Za-z]:)[/\\].*|/(?:[\w.@ -]+[/:]+)+[\w.@ -]*|/[a-z.]*"
    r"|[\w./-]+\.(?:json|ya?ml|toml|env|txt|md|log|pem|key|crt|p12|db|sqlite|[cm]?js|py|sh)"
)
_NUMBERS = re.compile(r"[\d.:/,^~-]+(?:tcp|udp)?")
_MODEL = re.compile(
    r"(?:[\w.:/-]{0,100}[./:])?(?:claude|gpt|gemini|o\d\b|llama|qwen|mistral|deepseek|grok)[\w.:@\[\]-]*"
)
_WORDS = re.compile(r"(?:[A-Z]?[a-z]+|[A-Z]+|v?\d{1,4}[a-z]?)(?:[ _.,:/@-]+(?:[A-Z]?[a-z]+|[A-Z]+|v?\d{1,4}[a-z]?))*")
_RUN = re.compile(r"[A-Za-z0-9]+")
_TURN = re.compile(r"(?=[A-Za-z]\d|\d[A-Za-z]|[a-z][A-Z])")
_RANDOM = re.compile(r"(?<![\w=+-])(?=[\w=+-]*\d[\w=+-]*\d[\w=+-]*\d)(?=[\w=+-]*[A-Za-z])[\w=+-]{20,200}(?![\w=+-])")
_USER = re.compile(r"://(?:([^\s/:]{0,200}):(\S{1,500})|([^\s/:]{1,500}))@")
_PAIR = re.compile(r"(?:^|[?&#; ])([\w.-]{1,60})=([^&#;\s]+)")
_NAMED = re.compile(r"([\w.-]{1,60})(?:=|:(?!//)\s*)(.+)", re.S)
_SCHEME = re.compile(r"(?:Bearer|Basic|Token|ApiKey|Bot) +(\S+)", re.I)
_SHELL_WORD = re.compile(r"""(?:"[^"]*"|'[^']*'|[^\s"';|&])+""")
_QUOTED_PART = re.compile(r""""([^"]*)"|'([^']*)'""")
_LOOSE_PAIR = re.compile(r"""(?<![\w.-])([\w.-]{1,60})["']?[ \t]*[:=][ \t]*["']*([^\s"',\[\]{}]+)""")


def in_document(data: object) -> Found:
    """Of a parsed file of any host. A large one is mostly about other things, so only its keys are looked at."""
    pending, seen = [data], set()
    while pending:
        node = pending.pop()
        if id(node) in seen:  # YAML's aliases would multiply the work.
            continue
        seen.add(id(node))
        if isinstance(node, list):
            pending += [child for child in node if child and isinstance(child, dict | list)]
        elif isinstance(node, dict):
            for key, value in node.items():
                if value:
                    if role := _role(key):
                        yield from _in_member(role, key, value)
                    if isinstance(value, dict | list):
                        pending.append(value)


def in_server(server: "Server") -> Found:
    """With its variables expanded."""
    yield from in_variables(server.env)
    yield from in_variables(server.headers)
    yield from _in_words((server.command, *server.args, server.url))


def in_variables(variables: Mapping[str, Any]) -> Found:
    for name, value in variables.items():
        if isinstance(value, str) or (isinstance(value, int) and value.bit_length() < 256):
            yield from _in_value(str(name), str(value))


def in_environment(variables: Mapping[str, str]) -> Found:
    """Tare's own, which servers inherit. Most of it is no configuration, so only a name or a password tells."""
    for name, value in variables.items():
        if name != "PWD":
            yield from _in_value(name, value) if _names_a_secret(name) else _in_users(value)


def is_harmless(name: str, value: str) -> bool:
    """For a variable that nothing marks as a secret. Any other still may be one."""
    return len(value) < 8 or value.lower() in _USUAL or _describes(name) or bool(_PATH.fullmatch(value))


def in_broken(text: str) -> Found:
    """What can still be made out in a file that does not parse."""
    for name, value in _LOOSE_PAIR.findall(text):
        if name.isupper() or (_names_a_secret(name) and (name != "key" or _is_random(value))):
            yield from _in_value(name, value)
    for line in text.splitlines():
        yield from _in_users(line)
    words = re.findall(r"""[^\s"',\[\]]+""", text)
    for flag, word in pairwise(words):
        if flag.startswith("-") or flag == "Bearer":
            yield from _in_words(("--bearer" if flag == "Bearer" else flag, word))


@lru_cache(maxsize=4096)
def _role(key: object) -> str:
    if not isinstance(key, str) or len(key) > 60:
        return ""
    if _VARIABLES.fullmatch(key):
        return "variables"
    if _COMMAND_LINE.fullmatch(key) or key.lower().endswith(("url", "uri", "endpoint")):
        return "words"
    # Outside variables, a plain `key` is as often a shortcut or an index, and a server or plugin may have any name.
    return "secret" if key != "key" and key.replace("-", "_").isidentifier() and _names_a_secret(key) else ""


def _in_member(role: str, key: str, value: object) -> Found:
    if isinstance(value, dict):
        yield from in_variables(value) if role == "variables" else ()
    elif role == "secret":
        # Plain words there are mostly a setting: `"auth": "oauth-personal"`, or a skill's `"reset-password": "off"`.
        is_password = "pass" in key.lower() and "-" not in key
        if isinstance(value, str) and (is_password or not _WORDS.fullmatch(value)):
            yield from _in_value(key, value)
    elif isinstance(value, list):
        yield from _in_words([word for word in value if isinstance(word, str)])
    elif isinstance(value, str):
        yield from _in_words([value])


@lru_cache(maxsize=4096)
def _names_a_secret(name: str) -> bool:
    words = [word.lower() for word in _NAME_WORD.findall(name)]
    return any(map(_SECRET_WORD.fullmatch, words)) and not _describes(name)


def _describes(name: str) -> bool:
    """Such as TOKEN_FILE or AUTH_MODE."""
    return any(_DESCRIBING_WORD.fullmatch(word.lower()) for word in _NAME_WORD.findall(name)[-1:])


def _in_value(name: str, value: str) -> Found:
    value = value.strip()
    if not _SHORTEST <= len(value) <= _LONGEST:
        return
    if reference := _REFERENCE.search(value):
        yield from _in_value(name, reference[1] or "")
        yield from _in_users(value)
    elif scheme := _SCHEME.fullmatch(value):
        if credentials := list(_whole("token", scheme[1])):
            yield from (*credentials, (value, Certainty.WEAK))
        with suppress(ValueError):
            yield from _whole("password", base64.b64decode(scheme[1], validate=True).decode().partition(":")[2])
    elif "://" in value and not value.startswith("{"):
        yield from _in_address(value)
    else:
        yield from _whole(name, value)
        yield from _in_parts(name, value)


def _in_parts(name: str, value: str) -> Found:
    """A program may print one line of a key, one field of a connection string, or one value of embedded JSON."""
    if "\n" in value:
        for line in value.splitlines():
            yield from _whole(name, line.strip()) if _is_random(line) else ()
    if value.startswith("{"):
        with suppress(ValueError, RecursionError):
            yield from in_variables(json.loads(value))
    for inner, part in _PAIR.findall(value):
        yield from _whole(inner, part) if _names_a_secret(inner) or _is_random(part) else ()
    if "-" in value and " " in value:
        yield from _in_flags(_split(value))


def _whole(name: str, value: str) -> Found:
    is_given = len(value) >= _SHORTEST and not (_PLACEHOLDER.fullmatch(value) or _REFERENCE.search(value))
    if is_given and (certainty := _certainty(name, value)):
        yield value, certainty


def _certainty(name: str, value: str) -> Certainty | None:
    if (_MODEL.fullmatch(value) and not _names_a_secret(name)) or value.lower() in ("true", "false", "none", "null"):
        return None
    # A key in base64 can start with a slash.
    if _PATH.fullmatch(value) and not (_names_a_secret(name) and any(map(_is_random, value.split("/")))):
        return None
    is_words, is_short = _WORDS.fullmatch(value), len(value) < _SHORTEST_ANYWHERE
    if _names_a_secret(name):
        if is_short or value.lower() in _USUAL or ((value.isalpha() or value.isdigit()) and len(value) < 8):
            return Certainty.WEAK
        return Certainty.LIKELY if is_words or _NUMBERS.fullmatch(value) else Certainty.SURE
    if len(value) < 8 or _NUMBERS.fullmatch(value):
        return None
    if _is_random(value) and not _describes(name):
        return Certainty.LIKELY
    return None if (is_words and value.isalpha() and len(value) < 12) or _describes(name) else Certainty.WEAK


def _is_random(value: str) -> bool:
    """Letters, digits and cases take turns more often than in any name."""
    return any(len(_TURN.findall(run)) >= max(3, len(run) / 5) for run in _RUN.findall(value))


def _in_users(text: str) -> Found:
    for _, password, alone in _USER.findall(text[:_LONGEST]) if "://" in text else ():
        # An unescaped `@` may be in the password, or later in the address.
        for value in {password, password.partition("@")[0], unquote(password)} if password else {alone}:
            if not re.match(r"\d*[/?]", value):
                yield from _whole("password" if password else "", value)


def _in_address(address: str) -> Found:
    yield from _in_users(address)
    for name, value in _PAIR.findall(address):
        for spelling in {value, unquote(value)}:
            yield from _whole(name, spelling)
    # A key in the path has no name to know it by.
    path = address.partition("://")[2].partition("/")[2].partition("?")[0]
    yield from ((part, Certainty.LIKELY) for part in _RANDOM.findall(path[:2000]))


def _in_words(words: Sequence[str]) -> Found:
    """A word may be a whole script, as after `sh -c`."""
    yield from _in_flags(words)
    for word in words:
        if " " in word and len(word) <= _LONGEST:
            yield from _in_flags(_split(word))


def _split(line: str) -> list[str]:
    return [_QUOTED_PART.sub(lambda part: part[1] or part[2] or "", word) for word in _SHELL_WORD.findall(line)]


def _in_flags(words: Sequence[str]) -> Found:
    for flag, word in zip(("", *words), words, strict=False):
        is_value = flag.startswith("-") and "=" not in flag and not word.startswith("--")
        named = _NAMED.fullmatch(word)
        if is_value and flag in _PASSWORD_FLAGS:
            yield from _after_short_flag(flag, word, words)
        elif is_value and _names_a_secret(flag):
            yield from _in_value(flag, word)
        elif is_value and flag in ("-u", "--user") and ":" in word:
            yield from _in_value("password", word.partition(":")[2])
        elif word.startswith("-p") and not word[1:].replace("-", "").isalpha() and not named:
            yield from _after_short_flag("-p", word[2:], words)
        if named and (_names_a_secret(named[1]) or _is_random(named[2])):
            # What follows a variable at the start of a script is no part of it.
            yield from _in_value(named[1], named[2] if len(named[2].split()) <= 2 else named[2].split()[0])
        elif "://" in word:
            yield from _in_address(word)
        elif word.startswith("{"):
            yield from (found for found in _in_parts("", word) if found[1] > Certainty.WEAK)
        elif not re.search(r"[/\\]", word):
            yield from ((part, Certainty.LIKELY) for part in _RANDOM.findall(word[:2000]) if _is_random(part))


def _after_short_flag(flag: str, value: str, words: Sequence[str]) -> Found:
    """`-p` also brings a port, a package, a profile or a prompt, and the other letters much else."""
    is_package = re.fullmatch(r"@[\w.-]+/[\w.@-]+|[a-z][\w.-]*@(?:latest|[\d.^~]+)", value)
    is_port = _NUMBERS.fullmatch(value) and not (value.isdigit() and int(value[:9]) > 65535)
    if is_package or is_port or value.startswith("-"):
        return
    if flag not in ("-p", "-P"):
        yield from (found for found in _in_value("", value) if found[1] > Certainty.WEAK)
    elif any(word in ("-u", "-U", "--user", "--username") for word in words):
        yield from _in_value("password", value)
    elif not value.startswith("$") and words[0] != "mkdir":
        is_plain = _WORDS.fullmatch(value) or (re.search(r"[/ ]", value) and not _is_random(value))
        most = Certainty.WEAK if is_plain else Certainty.LIKELY
        if not (is_plain and words[0] in ("npx", "-y")):
            yield from ((secret, min(how, most)) for secret, how in _in_value("password", value))
