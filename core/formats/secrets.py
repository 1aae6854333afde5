"""Keeps credentials out of everything that is shown, logged or exported."""

import re
from collections.abc import Mapping
from functools import cache, lru_cache
from pathlib import Path

from tare.core.formats.secrets_known import KNOWN, Secrets
from tare.core.formats.secrets_known import MASK as MASK
from tare.core.model.errors import TareError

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


def mask(text: str) -> str:
    """Hides the secrets of all configuration that has been read, and whatever else looks like a credential."""
    return _masked(text, KNOWN.secrets)


@lru_cache(maxsize=256)  # Many items share one note.
def _masked(text: str, known: Secrets) -> str:
    return _LABELLED.sub(lambda found: found[found.lastindex or 0] + MASK, _WHOLE.sub(MASK, known.hide(text)))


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

    text = _LABELLED.sub(labelled, _WHOLE.sub(lambda found: stand_in(found[0]), KNOWN.secrets.hide(text, stand_in)))
    return text, secrets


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
    from tare.core.formats.secrets_diffs import keys_and_names

    return mask(keys_and_names(text, data, edited))


def mask_file(path: Path, text: str) -> str:
    """For the diff of a file that is neither JSON nor TOML."""
    from tare.core.formats.secrets_diffs import without_comments

    return mask(without_comments(text, path.suffix in (".yaml", ".yml") or path.name.startswith(".env")))
