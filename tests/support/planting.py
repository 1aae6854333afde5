"""Plants secrets in a setup without knowing its host, and searches everything for them."""

import base64
import json
import re
import string
import tomllib
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

import tomli_w

from tare.core.formats import documents
from tare.core.model.edits import Syntax
from tests.support.mcp_server import mock_entry

_ODD = "\"'\\$&#é <%"


class Planter:
    """Each secret has two marks of its own, with odd characters between them. No escaping changes a mark."""

    def __init__(self, random, folder):
        self.random, self.folder, self.marks, self.variables, self.configured = random, folder, {}, {}, []
        self.in_files, self._spellings = [], {}

    def secret(self, place, odd=_ODD):
        marks = ["".join(self.random.choice(kind) for kind in (string.ascii_letters, string.digits) * 3) for _ in "ab"]
        self.marks |= dict.fromkeys(marks, place)
        return "".join(self.random.choices(odd or "-", k=self.random.randrange(3))).join(marks)

    def plant(self, path, servers):
        """In a JSON or TOML file. The entries of `servers` become a mock that repeats what it was given."""
        is_toml = path.suffix == ".toml"
        data = (
            tomllib.loads(path.read_text("utf-8"))
            if is_toml
            else documents.parse(path, path.read_bytes(), Syntax.JSONC)
        )
        if not isinstance(data, dict):
            return
        for entry in list(_entries(data, servers)):
            self._in_server(entry, is_toml)
        if "settings" in path.name or is_toml:
            data.setdefault("env", {})["SERVICE_TOKEN"] = self._quoted(self._known("the settings' env"), is_toml)
        text = tomli_w.dumps(data) if is_toml else json.dumps(data, indent=self.random.choice([2, 2, None]))
        if is_toml or path.suffix == ".jsonc":
            text = self._commented(text, "#" if is_toml else "//")
        for stand_in, spelled in self._spellings.items():
            text = text.replace(f'"{stand_in}"', spelled)
        path.write_text(text, "utf-8")

    def plant_in_page(self, path):
        """A header gets a hook and a comment, and the text repeats a secret of the configuration."""
        text = path.read_bytes().decode()
        if text.startswith("---\n"):
            command = json.dumps(f"notify --token {self.secret('a header', '')}")
            hook = f"hooks:\n  # old key: {self.secret('a header comment', '')}\n  Stop: [{{command: {command}}}]\n"
            text = text.replace("\n---", f"\n{hook}---", 1)
        path.write_bytes(f"{text}\nLog in with {self.random.choice(self.in_files)}.\n".encode())

    def damage(self, path):
        text = path.read_text("utf-8")
        places = [found.start() for found in re.finditer("|".join(self.marks), text)] or [len(text) // 2]
        at = self.random.choice(places)
        ways = [text[: at + 6], text[:at] + '"' + text[at:], text[:at] + "\n" + text[at:], self._commented(text, "//")]
        path.write_text(self.random.choice(ways), "utf-8")

    def leaks(self, content):
        """The places of the secrets that are in these bytes, also as base64, which is how a journal holds bytes."""
        forms = [content]
        for coded in re.findall(rb'"([A-Za-z0-9+/]{8,}={0,2})"', content):
            with suppress(ValueError):
                forms.append(base64.b64decode(coded))
        whole = b"\n".join(forms)
        return {f"{place} ({mark})" for mark, place in self.marks.items() if mark.encode() in whole}

    def _known(self, place, odd=_ODD):
        self.configured.append(self.secret(place, odd))
        return self.configured[-1]

    def _in_server(self, entry, is_toml):
        first, variable = len(self.configured), f"SHOP_{len(self.variables)}_TOKEN"
        self.variables[variable] = self._known("a variable")
        address = f"postgres://app:{quote(self._known('an address'), safe='')}@db.invalid/x"
        env = {"API_KEY": self._known("env"), "OTHER": self._known("env, unnamed"), "DATABASE_URL": address}
        self.in_files.append(env["API_KEY"])
        env = {name: self._quoted(value, is_toml) for name, value in env.items()} | {"FROM": f"${{{variable}}}"}
        flags = ["-u", "app", "-p", self._known("-p"), f"--token={self._known('a flag', '$&#é')}"]
        flags += ["--header", f"Authorization: Bearer {self._known('a header flag', '')}"]
        headers = {"X-Api-Key": self._quoted(self._known("headers"), is_toml)}
        repeated = self.folder / f"repeated-{len(self.marks)}"
        repeated.write_text(" and ".join(self.configured[first:]), "utf-8")
        mock = mock_entry(repeats=repeated, **({"fault": "exit"} if len(self.variables) % 3 == 2 else {}))
        words = [*mock["args"], *(self._quoted(flag, is_toml) for flag in flags)]
        if isinstance(entry["command"], list):
            entry |= {"command": [mock["command"], *words], "environment": env}
        else:
            entry |= {"command": mock["command"], "args": words, "env": env}
        entry["headers"] = headers

    def _quoted(self, value, is_toml):
        """A stand-in for the value, which the file gets in one of the ways that its syntax allows."""
        coded = "".join(f"\\u{ord(char):04x}" if not char.isalnum() else char for char in value)
        ways = [json.dumps(value), json.dumps(value, ensure_ascii=False), f'"{coded}"']
        if is_toml:
            ways += [f'"""\n{json.dumps(value)[1:-1]}"""', f"'''{value}'''", *[f"'{value}'"] * ("'" not in value)]
        self._spellings[stand_in := f"@{len(self._spellings)}@"] = self.random.choice(ways)
        return stand_in

    def _commented(self, text, sign):
        lines = [f"{line} {sign} old key: {self.secret('a comment')}" for line in text.splitlines()]
        return "\n".join(lines) + "\n"


def settings_files(bench):
    """All that the scan read, plugins' files included, but none of Tare's own."""
    machine = bench.setup.machine
    paths = (Path(path) for path in sorted(bench.view.looked_at) if path.endswith((".json", ".jsonc", ".toml")))
    own = (machine.cache_dir, machine.config_dir, machine.data_dir)
    inside = (path for path in paths if path.is_file() and path.is_relative_to(machine.home))
    return [path for path in inside if not any(map(path.is_relative_to, own))]


def _entries(data, servers):
    for name, value in data.items():
        if isinstance(value, dict):
            is_server = "command" in value and any(server.endswith(name) for server in servers)
            yield from [value] if is_server else _entries(value, servers)
