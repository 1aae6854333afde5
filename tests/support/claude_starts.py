"""Lays other ways of starting over a generated Claude Code setup. Its own draw leaves that setup as it was."""

import json
import random

from tare.core.hosts.claude_code.sizes import BUILT_IN_STYLES
from tests.support import claude_checks
from tests.support.claude_home import agent, skill, workflow
from tests.support.claude_setups import generate
from tests.support.files import lay_out

_HEADERS = ("", "tools: Read, Bash\n", "tools: Read, Grep, Skill, Agent\n", "disallowedTools: Write\nmodel: sonnet\n")


def check_generated(seed, home, version):
    """Tare's whole request and the real one, and what differs in them: before a drawn plan, and after it."""
    made, draw = generate(seed, home), random.Random(f"starts {seed}")
    config = home / made.env.get("CLAUDE_CONFIG_DIR", ".claude")
    path = config / "settings.json"
    settings = json.loads(path.read_bytes()) if path.exists() else {}
    env, permissions = settings.setdefault("env", {}), settings.setdefault("permissions", {})
    files = {config / "agents/lead.md": agent("lead", draw.choice(_HEADERS))}
    for folder in (config, made.project / ".claude", *sorted(config.glob("plugins/cache/*/*/1.1"))):
        # The host does not sort one plugin's workflows, so in a full list no rule says which keeps its description.
        for number in draw.sample(range(5), draw.randint(0, 1 if folder.name == "1.1" else 3)):
            files[folder / f"workflows/{number}.js"] = workflow(f"flow-{number}", "Runs <数据>. " * draw.randint(1, 30))
    lib = home / "lib"
    files |= {lib / ".claude/skills/of-lib/SKILL.md": skill("Of an added folder."), lib / "CLAUDE.md": "Of it."}
    files[made.project / "src/CLAUDE.md"] = "Nested."
    for table, key, value in (
        (settings, "outputStyle", draw.choice(BUILT_IN_STYLES)),
        (settings, "agent", "lead"),
        (permissions, "defaultMode", "plan"),
        (permissions, "additionalDirectories", ["~/lib", str(config)]),
        (env, "CLAUDE_CODE_DISABLE_1M_CONTEXT", "1"),
        (env, "ANTHROPIC_DEFAULT_OPUS_MODEL", "claude-sonnet-4-5"),
        (env, "CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD", "1"),
    ):
        if draw.random() < 0.4:
            table.setdefault(key, value)
    lay_out("/", {**files, path: settings})
    pair = claude_checks.Pair(home, made.project, version, made.env, made.model, added=[lib] * draw.randint(0, 1))
    before = pair.request()
    pair.bench.refresh()
    assert not pair.bench.add(claude_checks.drawn_switches(draw, pair.bench.baseline))
    plan = pair.bench.plan
    pair.bench.apply()
    return [
        (baseline.total_chars, claude_checks.size(pieces), claude_checks.differences(baseline, pieces))
        for baseline, pieces in ((plan.before, before), (plan.after, pair.request()))
    ]
