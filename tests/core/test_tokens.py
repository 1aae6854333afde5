import pytest

from tare.core.tokens import counter, counter_for, tokenizers


@pytest.mark.parametrize(
    ("model", "family"),
    [
        ("claude-sonnet-4-5-20250929", tokenizers.CLAUDE_3),
        ("claude-sonnet-4-20250514", tokenizers.CLAUDE_3),
        ("claude-3-5-haiku-latest", tokenizers.CLAUDE_3),
        ("claude-4.5-sonnet-thinking", tokenizers.CLAUDE_3),
        ("us.anthropic.claude-opus-4-7[1m]", tokenizers.CLAUDE_4_7),
        ("claude-opus-5-6", tokenizers.CLAUDE_4_7),
        ("opus", tokenizers.CLAUDE_4_7),
        ("gpt-5.5", tokenizers.O200K),
    ],
)
def test_each_model_gets_its_vocabulary(model, family):
    assert tokenizers.family_of(model) is family


def test_o200k_counts_offline_and_takes_special_tokens_as_text(machine):
    count = counter_for("gpt-5.5", machine).count
    assert (count(""), count("hello world"), count("<|endoftext|>"), count("\ud83d")) == (0, 2, 7, 1)


def test_claude_counts_leave_out_the_message_frame(machine):
    pytest.importorskip("ctok", reason="needs Python 3.12")
    assert counter_for("claude-sonnet-4-5", machine).count("hello world") == 2


def test_without_ctok_claude_counts_are_a_ratio_and_say_so(machine, monkeypatch):
    monkeypatch.setattr(counter, "has_ctok", lambda: False)
    approximate = counter.Counter(tokenizers.CLAUDE_4_7, machine.cache_dir)
    assert approximate.count(" hello" * 100) == 165
    assert not approximate.exact and "3.12" in approximate.caveat


def test_a_later_run_takes_counts_from_the_cache_which_holds_no_text(tmp_path):
    path = tmp_path / "counts"
    first = counter._Memory(path, len)
    first.count("private words")
    first.save()
    assert counter._Memory(path, lambda text: pytest.fail("counted again")).count("private words") == 13
    assert b"private" not in path.read_bytes()
