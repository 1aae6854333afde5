import json
import shutil
from pathlib import Path

import pytest

from tare.core.hosts.kit import fixed_sizes
from tests.support.cli import tare
from tests.support.recording import bench_for, item_of

STORED = Path(__file__).parents[2] / "fixtures" / "stored" / "codex-sizes.json"


@pytest.fixture
def store(machine):
    path = fixed_sizes.store_path(machine, "codex")
    path.parent.mkdir(parents=True)
    return Path(shutil.copy(STORED, path))


def test_stored_sizes_come_before_the_shipped_ones(store, project):
    bench = bench_for("codex", project)
    assert (bench.baseline.version, bench.baseline.model) == ("0.200.0", "gpt-next")
    assert item_of(bench, "system:builtin:prompt").tokens == 250
    assert item_of(bench, "system:builtin:environment").chars == 100 + 2 * len(str(project))


@pytest.mark.parametrize("change", [{"format": 2}, {"sizes": "damaged"}])
def test_the_shipped_sizes_serve_where_the_stored_ones_cannot(store, project, change):
    store.write_text(json.dumps(json.loads(store.read_text()) | change))
    assert bench_for("codex", project).baseline.version == fixed_sizes.shipped("codex")[0].version


@pytest.mark.parametrize("host_id", ["codex", "gemini"])
def test_verify_says_when_there_is_no_program(project, host_id):
    result = tare("verify", "--host", host_id, "--project", project)
    assert result.code == 1 and f"TARE_{host_id.upper()}" in result.err
