"""Claude Code's settings as its SDK publishes them: `interface Settings` in `sdk.d.ts`."""

import json
import re
import shutil
import subprocess
import tarfile
import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from tests.support import npm

SAMPLES = {"null": None, "boolean": True, "number": 1, "string": "word", "array": [], "object": {}}
_TOKEN = re.compile(r"/\*\*.*?\*/|'[^']*'|\.\.\.|[\w$]+|\S", re.DOTALL)


@dataclass
class Type:
    """A published type, or a union of them. `words` are quoted in its comment, and may be values that it leaves out."""

    kinds: list[str] | None = None
    values: list[str] = field(default_factory=list)
    each: "Type | None" = None
    fewest: int = 0
    keys: dict[str, "Type"] = field(default_factory=dict)
    required: list[str] = field(default_factory=list)
    other: "Type | None" = None
    tag: str = ""
    cases: dict[str, "Type"] = field(default_factory=dict)
    words: list[str] = field(default_factory=list)


class Parser:
    """Reads as much of TypeScript as `interface Settings` is written in."""

    def __init__(self, text: str) -> None:
        self.tokens = _TOKEN.findall(text)[::-1]

    def take(self, token: str) -> bool:
        return self.tokens[-1] == token and bool(self.tokens.pop())

    def union(self) -> Type:
        options = [self.single()]
        while self.take("|"):
            options.append(self.single())
        return options[0] if len(options) == 1 else joined(options)

    def single(self) -> Type:
        token = self.tokens.pop()
        if token == "{":
            found = self.members()
        elif token == "(":
            found = self.union()
            self.take(")")
        elif token == "[":
            found = Type(["array"], each=self.union(), fewest=1)
            while self.take(","):
                self.take("...")
                self.union()
            self.take("]")
        elif token.startswith("'"):
            found = Type(["string"], [token[1:-1]])
        else:
            kind = "number" if token.isdigit() else "boolean" if token in ("true", "false") else token
            if kind not in (*SAMPLES, "unknown"):
                raise ValueError(f"The types use {token!r}, which this parser cannot read.")
            found = Type(None if kind == "unknown" else [kind])
        while self.tokens[-2:] == ["]", "["]:
            del self.tokens[-2:]
            found = Type(["array"], each=found)
        return found

    def members(self) -> Type:
        found, comment = Type(["object"]), ""
        while (name := self.tokens.pop()) != "}":
            if name.startswith("/**"):
                comment = name
                continue
            if name == "[":
                del self.tokens[-5:]  # k: string]:
                found.other = self.union()
            else:
                name = name.strip("'")
                found.required += [] if self.take("?") else [name]
                self.take(":")
                found.keys[name] = replace(self.union(), words=re.findall(r"(?<=['\"`])[\w-]+(?=['\"`])", comment))
            self.take(";")
        return found


def joined(options: list[Type]) -> Type:
    def of(kind: str) -> list[Type]:
        return [option for option in options if kind in (option.kinds or ())]

    objects, lists = of("object"), of("array")
    found = replace(objects[0]) if objects else Type()
    for key in found.required if objects[1:] else ():
        if all(len(option.keys.get(key, Type()).values) == 1 for option in objects):
            cases = {option.keys[key].values[0]: option for option in objects}
            found = Type(keys={key: Type(["string"], list(cases))}, required=[key], tag=key, cases=cases)
            break
    found.kinds = [kind for kind in SAMPLES if of(kind)]
    if all(option.values for option in of("string")):
        found.values = [value for option in of("string") for value in option.values]
    if lists:
        found.each, found.fewest = lists[0].each, lists[0].fewest
    return found


class Published(NamedTuple):
    """`names` are all the keys of objects in the SDK's code, and so include the settings that the types leave out."""

    settings: Type
    events: list[str]
    names: list[str]


def published(version):
    """From the SDK that goes with this version. It is not installed, which would fetch the whole program again."""
    package, env = f"@anthropic-ai/claude-agent-sdk@0.3.{version.rpartition('.')[2]}", npm._INSTALL_ENV
    program = shutil.which("npm", path=env.get("PATH")) or npm.missing(f"needs npm, to fetch {package}")
    with tempfile.TemporaryDirectory() as folder:
        run = subprocess.run([program, "pack", "--ignore-scripts", package], cwd=folder, env=env, capture_output=True)
        if run.returncode:
            npm.missing(f"npm could not fetch {package}")
        with tarfile.open(next(Path(folder).iterdir())) as archive:
            files = ("package.json", "sdk.d.ts", "sdk.mjs")
            about, types, code = (archive.extractfile(f"package/{name}").read().decode() for name in files)
    assert json.loads(about)["claudeCodeVersion"] == version
    return Published(
        Parser(types.partition("interface Settings ")[2]).single(),
        re.findall(r"'(\w+)'", types.partition("type HookEvent =")[2].partition(";")[0]),
        sorted(set(re.findall(r"[{,]([a-z]\w+):", code)) - {"hooks", "constructor", "toString", "toJSON"}),
    )
