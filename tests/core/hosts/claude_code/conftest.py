import pytest

from tests.support.claude_home import ClaudeHome


@pytest.fixture
def user(setup):
    return ClaudeHome(setup)
