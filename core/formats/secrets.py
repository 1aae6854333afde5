"""Keeps credentials out of everything that is shown, logged or exported."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path

from tare.core.model.errors import TareError

MASK = "••••••"

_SECRET_WORD = r"(?:token|secret|passw(?:or)?d|passphrase|api[_-]?key|access[_-]?key|private[_-]?key|credentials?)"
# Letters and digits together: a word of prose or a placeholder such as $API_KEY is left alone.
_RANDOM = r"(?=[\w+/=.~@#%!-]{0,200}\d)(?=[\w+/=.~@#%!-]{0,200}[A-Za-z])[\w+/=.~@#%!-]{8,}"

_WHOLE = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----.*?(?:-----END [A-Z ]{0,30}PRIVATE KEY-----|\Z)"
    r"|(?<![\w-])(?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|AIza|ya29\.)[\w-]{12,}"
    r"|\b(?:npm|hf)_[A-Za-z0-9]{30,}|\b(?:AKIA|ASIA)[A-Z0-9]{16}\b|(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*",
    re.S,
)
_LABELLED = re.compile(
    r"(://[^\s/:@]{0,100}:)[^\s/@]{1,200}(?=@)"
    rf"|([?&](?:key|sig|auth|\w{{0,30}}{_SECRET_WORD})=)[^\s&\"']+"
    rf"|({_SECRET_WORD}\w{{0,30}}[\"']?[ \t]{{0,8}}[:=][ \t]{{0,8}}[\"']?|\bBearer ){_RANDOM}"
    rf"|(--[\w-]{{0,30}}{_SECRET_WORD}[= ][\"']?)[^\s\"'$<]+",
    re.I,
)

_RISKY_KEY = re.compile(rf"^(?:env|args|url|httpUrl|command|userConfig)$|headers|auth|helper|key$|{_SECRET_WORD}", re.I)
_PLAIN_NAME = re.compile(r"[\w.:@/*-]+(?:\([\w.:@/*~-]+\))?")
_STRING = re.compile(r'""".*?"""|\'\'\'.*?\'\'\'|"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"|\'[^\'\n]*\'', re.S)


@lru_cache(maxsize=256)  # Many items share one note.
def mask(text: str) -> str:
    """Hides what looks like a credential in free text."""
    return _LABELLED.sub(lambda found: found[found.lastindex or 0] + MASK, _WHOLE.sub(MASK, text))


def set_aside(text: str, known: Mapping[str, str]) -> tuple[str, dict[str, str]]:
    """As `mask`, for text to be edited. Each secret gets a numbered stand-in, which is added to those `known`."""
    secrets = dict(known)

    def stand_in(secret: str) -> str:
        name = next((name for name, value in secrets.items() if value == secret), f"{MASK}{len(secrets) + 1}•")
        secrets[name] = secret
        return name

    def labelled(found: re.Match[str]) -> str:
        label = found[found.lastindex or 0]
        return label + stand_in(found[0].removeprefix(label))

    return _LABELLED.sub(labelled, _WHOLE.sub(lambda found: stand_in(found[0]), text)), secrets


def put_back(text: str, secrets: Mapping[str, str], original: str) -> str:
    """The reverse of `set_aside`. What is left of a stand-in must not take its secret's place."""
    for name, secret in reversed(list(secrets.items())):
        text = text.replace(name, secret)
    if secrets and text.count("•••") > original.count("•••"):
        raise TareError("The dots stand for a secret, and some have been changed. Undo that, or delete them all.")
    return text


def without_home(text: str, home: Path) -> str:
    """The home folder, which usually names the user, as `~`."""
    return _home_pattern(home).sub("~", text)


@cache
def _home_pattern(home: Path) -> re.Pattern[str]:
    paths = {spelling for one in (home, home.resolve()) if one.name for spelling in (str(one), one.as_posix())}
    # Hosts name a project's folder after its path, with dashes: that spells out the home folder too.
    slugs = {re.sub(r"[^A-Za-z0-9]", "-", path) for path in paths}
    forms = [
        *(rf"(?<![\w.-]){re.escape(path)}(?![\w-]|\.\w)" for path in sorted(paths, key=len, reverse=True)),
        *(rf"(?<=projects[/\\])-?{slug.lstrip('-')}(?![A-Za-z0-9])" for slug in sorted(slugs, key=len, reverse=True)),
    ]
    return re.compile("|".join(forms) or "(?!)")


def mask_config(text: str, data: object, edited: object = None) -> str:
    """For the text of a settings file and its parsed `data`. Any string may be a secret, as in an allowed command.

    So only keys are shown, and plain names and `edited` values that stand outside the places where secrets live.
    """
    values = list(_strings(data, False))
    wanted = {value for value, _ in _strings(edited, False)}
    shown = {value for value, _ in values if value in wanted or _PLAIN_NAME.fullmatch(value)}
    shown = shown - {value for value, risky in values if risky} | {"", "true", "false"} | set(_keys(data))

    def hide(found: re.Match[str]) -> str:
        value = found[0].strip("\"'")
        with suppress(ValueError):
            value = json.loads(found[0])
        is_key = text[found.end() : found.end() + 20].lstrip(" \t").startswith((":", "="))
        return found[0] if is_key or value in shown else f'"{MASK}"'

    return mask(_STRING.sub(hide, text))


def _strings(data: object, risky: bool) -> Iterator[tuple[str, bool]]:
    if isinstance(data, dict):
        for key, value in data.items():
            yield from _strings(value, risky or bool(_RISKY_KEY.search(key)))
    elif isinstance(data, list):
        for value in data:
            yield from _strings(value, risky)
    elif isinstance(data, str):
        yield data, risky


def _keys(data: object) -> Iterator[str]:
    """TOML also has them in headers, where no `=` follows."""
    if isinstance(data, dict):
        for key, value in data.items():
            yield from (key, *_keys(value))
