import subprocess
import sys
from dataclasses import replace

import pytest

from tare.core.tokens import counter, counter_for, tokenizers
from tests.support.files import lay_out
from tests.support.setups import opened
from tests.support.transcripts import weeks_of_work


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


def test_a_scan_keeps_the_counts_of_a_record_from_another_model(home, project, setup):
    weeks_of_work(home, project, days=1)
    bench = opened(replace(setup, model="claude-opus-5-6"))
    assert bench.baseline.record.model == "claude-opus-4-5"
    assert list((setup.machine.cache_dir / "counts").glob("claude-3-*"))


def test_the_window_counts_in_a_helper_that_runs_nothing_from_the_project(project):
    trap = "open('ran', 'w')"
    lay_out(project, dict.fromkeys(("multiprocessing.py", "signal.py", "struct.py", "tiktoken.py"), trap))
    code = """
import multiprocessing, os, sys
from multiprocessing.connection import wait
from tare.core.model.errors import TareError
from tare.core.model.machine import Machine
from tare.core.tokens import counter_for, keep_apart

keep_apart()
count = counter_for("gpt-5.5", Machine.detect()).count
print(count("hello world"), "tiktoken" in sys.modules, "PYTHONSAFEPATH" in os.environ)
multiprocessing.active_children()[0].kill()
try:
    count("hello")
except TareError as error:
    print(error)
print(count("hello"))
(helper,) = multiprocessing.active_children()
counter_for("gpt-5.5", Machine.detect()).prepare([" word" * number for number in range(1000)], [])
wait([helper.sentinel], 60) and print("It ends after a large setup.", count(" word" * 999))
"""
    # Unlike -P, this leaves no flag for the helper to inherit, as with the installed program.
    run = subprocess.run([sys.executable, "-c", "import sys; del sys.path[0]" + code], cwd=project, capture_output=True)
    said = ["2 False False", "The process that counts tokens stopped. Refresh to try again.", "1"]
    said += ["It ends after a large setup. 999"]
    assert (run.stdout.decode().splitlines(), run.stderr) == (said, b"")
    assert not (project / "ran").exists()
