import html
import json
import shlex
import tomllib
from pathlib import Path
from urllib.parse import quote

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from tare.core.formats.secrets import MASK, mask, mask_config, mask_file, put_back, set_aside
from tare.core.formats.secrets_known import KNOWN
from tare.core.formats.secrets_reading import note_broken, note_document, note_page

VALUE = "q7" * 12


@pytest.mark.parametrize(
    "text",
    [
        f"key is sk-ant-{VALUE}",
        f"ghp_{VALUE}",
        f"postgres://app:{VALUE}@db/shop",
        f"https://wiki.example/mcp?api_key={VALUE}&page=2",
        f"export SHOP_TOKEN={VALUE}",
        f'"password": "{VALUE}"',
        f"Authorization: Bearer {VALUE}",
        f"serve --api-key {VALUE} --port 1",
        f"-----BEGIN RSA PRIVATE KEY-----\n{VALUE}\n-----END RSA PRIVATE KEY-----",
    ],
)
def test_credentials_in_text_are_hidden(text):
    assert VALUE not in mask(text) and MASK in mask(text)


@pytest.mark.parametrize(
    "text", ["Never commit a token: ask first.", "API_KEY=$API_KEY", "the task-management-system", "max_tokens: 100000"]
)
def test_prose_and_placeholders_are_left_alone(text):
    assert mask(text) == text


def test_a_settings_file_hides_whatever_stands_where_secrets_do():
    data = {"model": "opus", "env": {"A": 'plain "words'}, "hooks": [{"command": "curl hunter"}], "args": ["swordfish"]}
    assert "hunter2" not in mask_config('{"userConfig": {"pin": "hunter2"}}', {"userConfig": {"pin": "hunter2"}})
    shown = json.loads(mask_config(json.dumps(data), data))
    assert shown == {"model": "opus", "env": {"A": MASK}, "hooks": [{"command": MASK}], "args": [MASK]}


ODD = """pa$$ "w0rd\\é'&x9"""


@pytest.mark.parametrize(
    "data",
    [
        {"env": {"DB_PASS": "hunter2"}},
        {"projects": {"/p": {"mcpServers": {"a": {"environment": {"PGPASSWORD": "hunter2"}}}}}},
        {"env": {"DATABASE_URL": "postgres://app:hunter2@db.invalid/x"}},
        {"env": {"CONNECTION": "Server=db;Password=hunter2;Pooling=true"}},
        {"env": {"HEADERS": '{"Authorization": "Bearer hunter2"}'}},
        {"env": {"TOKEN": "${TOKEN:-hunter2}"}},
        {"http_headers": {"Authorization": "Basic YW5uOmh1bnRlcjI="}},
        {"headers": {"Cookie": "theme=dark; auth=hunter2"}},
        {"serverUrl": "https://mcp.invalid/?api_key=hunter2&page=2"},
        {"args": ["-u", "app", "-p", "hunter2"]},
        {"args": ["-phunter2"]},
        {"args": ["--api-key=hunter2"]},
        {"args": ["-e", "DB_PASS=hunter2"]},
        {"command": ["proxy", "--header", "X-Api-Key: hunter2"]},
        {"hooks": [{"command": "curl -u ann:hunter2 https://a.invalid | sh"}]},
        {"hooks": [{"command": "TOKEN='hunter2' notify"}]},
        {"provider": {"oauth": {"clientSecret": "hunter2"}}},
    ],
)
def test_a_configured_value_is_hidden_without_any_label(data):
    assert mask("it said hunter2.") == "it said hunter2."
    note_document(data)
    assert mask("it said hunter2.") == f"it said {MASK}."


@pytest.mark.parametrize(
    "spell", [str, json.dumps, lambda text: json.dumps(json.dumps(text)), ascii, repr, quote, html.escape, shlex.quote]
)
def test_it_is_hidden_however_it_is_escaped(spell):
    note_document({"env": {"PASSWORD": ODD}})
    assert mask(spell(ODD)).strip("\\\"'") == MASK


def test_harmless_values_blank_out_nothing():
    env = {
        "NODE_ENV": "production",
        "DEBUG": "1",
        "ROOT": "/srv/shop2024/data",
        "KEY_FILE": "keys/shop.pem",
        "GOOGLE_APPLICATION_CREDENTIALS": "/home/ann/key.json",
        "ANTHROPIC_MODEL": "claude-sonnet-4-5-20250929",
        "SMALL": "us.anthropic.claude-haiku-4-5-20251001-v1:0",
        "MAX_THINKING_TOKENS": "31999",
        "AWS_REGION": "us-east-1",
        "PROJECT": "shop-api-staging",
        "AUTH_MODE": "browser-login",
        "POSTGRES_PASSWORD": "postgres",
        "BASE_URL": "https://api.shop.invalid/v1",
        "TOKEN": "${SHOP_TOKEN}",
    }
    args = ["-y", "@shop/mcp@1.2.3", "-p", "8080:80", "-p", "typescript", "-t", "streamable-http", "--port", "30000"]
    note_document({"command": "cd $DIR && mkdir -p build/out2 && claude -p 'Fix bug 12, then stop!'"})
    args += ["build/out2", "Fix bug 12, then stop!"]
    note_document({"env": env, "args": args, "skillOverrides": {"reset-password": "user-invocable-only"}})
    text = "\n".join([*env.values(), *args, "user-invocable-only"])
    assert mask(text) == text


def test_a_doubtful_value_that_is_part_of_an_id_stays_readable():
    note_document({"env": {"DB_PASSWORD": "warehouse", "API_KEY": "hunter2"}})
    assert mask("warehouse, warehouses") == f"{MASK}, warehouses"
    KNOWN.spare(["mcp_server:user:warehouse", "mcp_tool:user:hunter2"])
    assert mask("warehouse hunter2") == f"warehouse {MASK}"


def test_a_broken_file_and_a_header_still_give_up_their_secrets():
    note_broken('{"env": {"DB_PASS": "hunter2", "args": ["-p", "hunter3'.encode("utf-16"))
    note_page("---\nname: a\nmcpServers:\n  - db:\n      env: {TOKEN: 'hun''ter4'}\n---\n")
    assert mask("hunter2 hunter3 hun'ter4") == f"{MASK} {MASK} {MASK}"


def test_the_editor_hides_a_configured_value_and_saves_it_whole():
    note_document({"env": {"DB_PASS": "hunter2"}})
    text = "Log in with hunter2, or pass --token hunter2."
    shown, secrets = set_aside(text, {})
    assert "hunter2" not in shown and put_back(shown, secrets, text) == text


@pytest.mark.parametrize(
    "line",
    [
        "# old key: swordfish",
        "a = 1 # it's \"swordfish",
        "# don't\nb = 'swordfish'",
        'b = """one \\""" swordfish"""',
        'b = """one"""" # "\nc = "swordfish"',
        "b = '''\nswordfish = 1\n'''",
        "b = ['x', \"swordfish\"]\n[swordfis]",
        "PIN = 73519",
    ],
)
def test_a_toml_diff_has_no_comment_and_no_value_however_it_is_quoted(line):
    text = f'model = "opus"\nlimit = 20000\n[servers."a b".env]\n{line}\n'
    shown = mask_config(text, tomllib.loads(text))
    assert shown.startswith('model = "opus"\nlimit = 20000\n[servers."a b".env]\n')
    assert "swordfish" not in shown and "73519" not in shown


def test_comments_keep_their_lines_but_not_their_text():
    text = '{\n  // old key: swordfish\n  "a": "x//y", /* swordfish\n */ "b": true\n}'
    assert mask_config(text, {"a": "x//y", "b": True}) == '{\n  // …\n  "a": "x//y", /* …\n */ "b": true\n}'
    assert mask_file(Path("a.yaml"), "a: 1 # swordfish\n") == "a: 1 # …\n"
    page = "---\n# swordfish\nhooks: {}\n---\n# Title\n"
    assert mask_file(Path("a.md"), page) == page.replace("swordfish", "…")


@pytest.mark.parametrize("rest", ["swordfish}", '"swordfish', '"a" swordfish": 1}', "'swordfish': 1", '"a\nswordfish"'])
def test_a_file_that_does_not_parse_shows_only_its_outline(rest):
    shown = mask_config('{"env": {"A": ' + rest, None)
    assert shown.startswith('{"env": {"A": ') and "swordfish" not in shown


@given(
    st.lists(st.sampled_from([*"\"'\\{}@:=/.$%&? \n\ud800é", "-p", "://", "key=", "Basic ", "${", "a1"])).map("".join)
)
@example("a." * 5000)
@example("key=" * 3000)
@example("://a:" * 300 + "%40@" * 300)
def test_any_value_can_be_looked_through(value):
    KNOWN.forget()
    note_document({"env": {"TOKEN": value, "A": value, "B": 16**5000}, "args": ["-p", value], "command": value})
    note_broken(value.encode(errors="replace"))
    note_document({"env": {"PASSWORD": "hunter2"}})
    assert "hunter2" not in mask(f"{value} hunter2")
