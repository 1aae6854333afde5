import json

import pytest

from tare.core.formats.secrets import MASK, mask, mask_config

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
