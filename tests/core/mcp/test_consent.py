import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from tare.core.mcp.cache import fingerprint
from tare.core.mcp.consent import confirm, describe, unconfirmed
from tare.core.model.errors import Unreadable
from tare.core.model.servers import Server

STORED = Path(__file__).parents[2] / "fixtures" / "stored" / "servers-1.json"


def server(line, **fields):
    command, *args = line.split() if isinstance(line, str) else line
    return Server("a", "a", "stdio", command, tuple(args), **fields)


@pytest.mark.parametrize(
    ("words", "shown"),
    [
        ("npx -y @playwright/mcp@0.0.86 --headless", "npx -y @playwright/mcp@0.0.86 --headless"),
        ("run --api-key opensesame --port 8080", "run --api-key •••••• --port 8080"),
        ("docker run -e DB_PASS=opensesame image", "docker run -e DB_PASS=•••••• image"),
        ("pg postgres://ann:opensesame@db.test/shop", "pg postgres://••••••@db.test/shop"),
        (["proxy", "--header", "Authorization: Basic opensesame"], "proxy --header 'Authorization: ••••••'"),
        ("run 3f9a1c7e5b2d4f6a8c0e1b3d", "run ••••••"),
        (["sh", "-c", "KEY=1 run a; run b"], "sh -c 'KEY=1 run a; run b'"),
    ],
)
def test_a_command_is_shown_without_its_secrets(words, shown):
    assert describe(server(words)) == shown


def test_variables_show_by_name_and_addresses_lose_their_keys():
    assert describe(server("run", env={"DB": "opensesame"})) == "DB=•••••• run"
    remote = Server("a", "a", "http", url="https://mcp.test/s/3f9a1c7e5b2d4f6a8c0e1b3d/mcp?k=opensesame")
    assert describe(remote) == "https://mcp.test/s/••••••/mcp?k=••••••"


def test_a_new_or_changed_command_needs_a_yes(machine):
    old, changed, refused = server("run a"), server("run b"), server("run c", refusal="No.")
    assert unconfirmed([old, refused], machine) == [old]
    confirm([old, refused], machine)
    approved = replace(refused, refusal=None)
    assert unconfirmed([old, changed, approved], machine) == [changed, approved]


def test_the_stored_format(machine):
    machine.data_dir.mkdir(parents=True)
    path = Path(shutil.copy(STORED, machine.data_dir / "servers.json"))
    assert unconfirmed([server("run a")], machine) == []
    path.write_text('{"format": 2}')
    with pytest.raises(Unreadable, match="newer Tare"):
        confirm([server("run a")], machine)


@pytest.mark.parametrize(
    ("line", "local"),
    [
        ("node server.js", True),
        ("npm run mcp", True),
        ("bin/serve", True),
        ("npx -y files-server .", True),
        ("python3 -m shop.mcp", True),
        ("npx -y @playwright/mcp", False),
        ("node /opt/server.js", False),
        ("docker run -i ghcr.test/a/b", False),
    ],
)
def test_a_server_that_runs_from_its_folder_is_another_in_another(line, local):
    here, there = (fingerprint(server(line, cwd=Path(folder))) for folder in ("/a", "/b"))
    assert (here != there) is local
