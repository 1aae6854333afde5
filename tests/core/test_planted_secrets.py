"""Secrets in every place of every host's files, and then in nothing that Tare prints or stores."""

import json
import random
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import pytest

from tare.core.demo import lay_out_demo
from tare.core.formats.log import log_path
from tare.core.formats.secrets import MASK
from tare.core.formats.secrets_known import KNOWN
from tare.core.hosts.registry import HOST_IDS
from tare.core.mcp.cache import cached_listing
from tare.core.model.items import Kind
from tare.core.model.machine import Setup
from tests.support.cli import tare
from tests.support.files import lay_out
from tests.support.mcp_server import mock_entry
from tests.support.planting import Planter, settings_files
from tests.support.setups import opened, skill

SEEDS = range(2)


def sample_setup(host_id, machine, project, folder):
    samples = f"tests.support.{host_id.replace('-', '_')}"
    lay = find_spec(samples) and getattr(import_module(samples), "one_of_everything", None)
    return Setup(machine, lay(machine.home, project)) if lay else lay_out_demo(folder / "demo")


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("host_id", HOST_IDS)
def test_a_planted_secret_gets_nowhere(host_id, seed, machine, project, tmp_path, monkeypatch):
    setup = sample_setup(host_id, machine, project, tmp_path)
    bench, planter = opened(setup, host_id), Planter(random.Random(f"{host_id} {seed}"), tmp_path)
    files, machine = settings_files(bench), setup.machine
    for path in files:
        planter.plant(path, [server.name for server in bench.baseline.servers])
    assert planter.variables, "The sample setup has no server to plant in."
    is_damaged = seed % 2
    pages = {item.path for item in bench.baseline.items if item.path and item.path.suffix in (".md", ".mdc")}
    # A damaged file may have lost the half of a secret that a page would repeat.
    for path in () if is_damaged else sorted(filter(Path.is_file, pages)):
        planter.plant_in_page(path)
    for name, value in planter.variables.items():
        monkeypatch.setenv(name, value)
    leaks, reports = set(), lay_out(tmp_path / "reports", {"none": ""})

    def run(*words, debug=("--debug",)):
        KNOWN.forget()  # Each command is a process of its own.
        result = tare(*words, *debug, "--host", host_id, "--home", machine.home, "--project", setup.project)
        leaks.update(f"{place} in `{words}`" for place in planter.leaks((result.out + result.err).encode()))
        return result

    def search_stored():
        folders = (machine.cache_dir, machine.config_dir, machine.data_dir, reports)
        for path in (path for folder in folders for path in folder.rglob("*") if path.is_file()):
            if path.parent.name != "parked" and not _parks(path):
                leaks.update(f"{place} in {path}" for place in planter.leaks(path.read_bytes()))

    assert MASK in run("scan", "--probe").err
    if is_damaged:
        planted = [path for path in files if planter.leaks(path.read_bytes())]
        planter.damage(planter.random.choice(planted))
    run("scan", debug=())
    run("scan", "--text")
    items = run("scan", "--text", "--json").json["items"]
    assert is_damaged or any("I was given" in (item["text"] or "") or item["kind"] == "mcp_tool" for item in items)
    by_kind = {item["kind"]: item["id"] for item in items if item["switchable"] and item["enabled"]}
    switched = [
        by_kind[kind] for kind in (Kind.MCP_SERVER, Kind.SKILL, Kind.RULE, Kind.AGENT, Kind.PLUGIN) if kind in by_kind
    ]
    codes = [run("off", one, "--scope", "user" if ":user:" in one else "project", "--tracked").code for one in switched]
    assert is_damaged or 0 in codes
    for words in (["advise", "--json"], ["status"], ["usage", "--json"], ["profile", "save", "mine"]):
        run(*words)
    for suffix in ("html", "json"):
        run("report", "--full", "--out", reports / f"report.{suffix}")
    search_stored()
    for _ in range(codes.count(0)):
        assert run("undo").code == 0
    search_stored()
    assert log_path(machine).stat().st_size and not leaks


def _parks(path):
    """A journal entry holds the entry of a server that it moved, for the undo."""
    return path.parent.name == "journal" and b"parked" in path.read_bytes()


def probed(home, project, said, env=(), flags=(), **options):
    entry = mock_entry(repeats=lay_out(home.parent, {"said": said}) / "said", **options)
    entry |= {"env": dict(env), "args": [*entry["args"], *flags]}
    lay_out(home, {".claude.json": {"mcpServers": {"db": entry}}})
    return tare("scan", "--probe", "--text", "--json", "--host", "claude-code", "--project", project)


@pytest.mark.parametrize("value", ["k3Yq9Zr7Lw2Xv8Tn5", "plum orchard at dusk"])
def test_a_server_that_repeats_its_variable_is_masked_and_weighed_whole(home, project, setup, value):
    plain = probed(home, project, value).json
    KNOWN.forget()
    masked = probed(home, project, value, {"SERVICE": value})
    cached = [path.read_text("utf-8") for path in (setup.machine.cache_dir / "servers").iterdir()]
    assert value not in masked.out and sorted(value in text for text in cached) == [False, True]
    assert masked.json["total_chars"] == plain["total_chars"]
    assert masked.json["total_tokens"] == pytest.approx(plain["total_tokens"], abs=5 * (" " in value))


def test_the_cache_gives_back_what_the_server_said(home, project, setup):
    probed(home, project, 'k3Y"q9\\Zr7', {"TOKEN": 'k3Y"q9\\Zr7'})
    bench = opened(setup)
    listing = cached_listing(bench.view, setup.machine, bench.baseline.servers[0])
    assert listing.instructions == listing.tools[0]["description"] == 'I was given k3Y"q9\\Zr7 to use.'


@pytest.mark.parametrize("password", ["hunter2", "swordfish", "admin"])
def test_a_password_alone_is_masked(home, project, password):
    for given in ({"env": {"DATABASE_URL": f"postgres://app:{password}@db.invalid/x"}}, {"flags": ["-p", password]}):
        KNOWN.forget()
        result = probed(home, project, password, fault="exit", **given)
        assert f"I was given {MASK} to use" in result.json["problems"][0]["message"]
        assert "mcp_server.py" in result.err and password not in result.out + result.err


def test_a_servers_error_keeps_its_harmless_variables(home, project):
    env = {"NODE_ENV": "development", "ROOT": "/srv/shop/data", "CHAT_MODEL": "claude-sonnet-4-5", "DEBUG": "1"}
    said = " ".join(env.values())
    assert said in probed(home, project, said, env, fault="exit").json["problems"][0]["message"]


@pytest.mark.parametrize(
    ("host", "name", "text"),
    [
        ("codex", ".codex/config.toml", '[mcp_servers.db]\n# old key: swordfish\ncommand = "db"\n'),
        ("gemini", ".gemini/settings.json", '{\n  // old key: swordfish\n  "skills": {"disabled": []}\n}'),
    ],
)
def test_a_comment_stays_in_the_file_and_out_of_the_diff(home, project, host, name, text):
    lay_out(home, {name: text, ".gemini/skills/pdf/SKILL.md": skill("pdf")})
    switched = "mcp_server:user:db" if host == "codex" else "skill:user:pdf"
    result = tare("off", switched, "--scope", "user", "--host", host, "--project", project, "--json")
    assert result.code == 0 and "swordfish" not in result.out and json.dumps("…")[1:-1] in result.out
    assert text != (home / name).read_text() and "old key: swordfish" in (home / name).read_text()
