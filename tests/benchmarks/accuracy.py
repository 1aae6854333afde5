"""Tare and the usual methods beside the real Claude Code's request, on generated setups.

python -m tests.benchmarks.accuracy [--setups 40] [--version 2.1.358]
"""

import argparse
import json
import re
import shutil
import statistics
import tempfile
from collections import defaultdict
from pathlib import Path

from tare.core.hosts.claude_code.request import texts
from tare.core.model.items import Kind
from tare.core.model.machine import Machine
from tare.core.probe import process
from tare.core.probe.recorder import Recorder, Response
from tare.core.tokens import counter_for
from tests.support import claude
from tests.support.claude_checks import added_by_setup, check_generated, configured

_FILES = (Kind.RULE, Kind.MEMORY, Kind.SKILL, Kind.COMMAND, Kind.AGENT)


def methods(baseline, count):
    """Each usual method makes its one mistake, and is otherwise given Tare's figures."""
    items = configured(baseline)

    def whole_file(item):
        return count(item.path.read_text(errors="replace")) if item.kind in _FILES and item.path else item.tokens

    def whole_schema(item):
        return count(item.on_demand_text) if item.kind is Kind.MCP_TOOL and item.on_demand_text else item.tokens

    yield "Tare", sum(item.tokens for item in items)
    yield "characters / 4", sum(item.chars for item in items) / 4
    yield "whole files", sum(map(whole_file, items))
    if any(item.kind is Kind.MCP_TOOL for item in items):
        yield "whole schemas", sum(map(whole_schema, items))


def plugin_details(plugin, home, version, count):
    """It asks the API to count, so the recorder answers with the same tokenizer as all the other figures."""
    config, name = plugin.path.parents[4], plugin.name.partition("@")[0]
    # It reads the marketplace's copy, so that is made the same as the installed one.
    shutil.rmtree(source := config / "plugins/marketplaces/market" / name)
    shutil.copytree(plugin.path, source)
    flags = ["--settings", json.dumps({"enabledPlugins": {plugin.name: True}})]
    start = claude.launch(home, home, version, env={"CLAUDE_CONFIG_DIR": str(config)})

    def answer(request):
        said = [text for message in request.body.get("messages", ()) for text in texts(message["content"])]
        return Response(json.dumps({"input_tokens": sum(map(count, said))}).encode())

    with Recorder(answer) as recorder:
        command = [str(start.program), *flags, "plugin", "details", plugin.name]
        output = process.run(command, home, start.environment(recorder), seconds=60).output
    figure = re.search(r"Always-on:\s+~?([\d.,]+)(k?)", output)
    return float(figure[1].replace(",", "")) * (1000 if figure[2] else 1)


def plugin_figures(outcome, home, version, count):
    baseline = outcome.baseline
    for plugin in (item for item in baseline.items if item.kind is Kind.PLUGIN and item.enabled):
        name = plugin.name.partition("@")[0]
        own = [text for key, text in outcome.pieces.items() if f":{name}:" in key or f"__plugin_{name}_" in key]
        own += re.findall(rf"## plugin:{name}:.*?\n\n", outcome.pieces.get("servers", ""), re.S)
        if recorded := sum(map(count, own)):
            yield "one plugin: Tare", baseline.tokens_with_children[plugin.id], recorded
            yield "one plugin: claude plugin details", plugin_details(plugin, home, version, count), recorded


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--setups", type=int, default=40)
    parser.add_argument("--version", default=claude.VERSIONS[0])
    options = parser.parse_args()
    errors, gaps, switches, faults = defaultdict(list), defaultdict(list), 0, 0
    for seed in range(options.setups):
        with tempfile.TemporaryDirectory() as folder:
            (home := Path(folder).resolve() / "home").mkdir()
            outcome = check_generated(seed, home, options.version)
            count = counter_for(outcome.baseline.model, Machine(home)).count
            recorded = sum(map(count, added_by_setup(outcome.pieces, outcome.baseline).values()))
            figures = [(name, figure, recorded) for name, figure in methods(outcome.baseline, count)]
            if options.version == claude.VERSIONS[0]:
                figures += plugin_figures(outcome, home, options.version, count)
            for name, figure, truth in figures:
                errors[name].append(figure / truth - 1)
        whole = (outcome.baseline.total_chars, sum(map(len, outcome.pieces.values())))
        for name, (ours, real) in {"configured": outcome.configured, "whole": whole, "saving": outcome.saving}.items():
            gaps[name].append((abs(ours - real), abs(ours - real) / max(abs(real), 1)))
        switches, faults = switches + len(outcome.switches), faults + len(outcome.faults)
        for fault in outcome.faults:
            print(f"seed {seed}: {fault}")
    print(f"Claude Code {options.version}, {options.setups} setups, {switches} switches, {faults} faults")
    for name, found in gaps.items():
        chars, shares = zip(*found, strict=True)
        print(f"{name:12} exact in {chars.count(0)}; worst {max(chars)} characters, {max(shares):.2%}")
    for name, found in errors.items():
        sizes = list(map(abs, found))
        print(f"{name:36} n={len(found):<3} median error {statistics.median(sizes):.1%}", end=", ")
        print(f"from {min(found):+.1%} to {max(found):+.1%}")


if __name__ == "__main__":
    main()
