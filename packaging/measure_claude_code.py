"""Writes resources/claude-code-sizes.json from real copies of Claude Code. See docs/verify.md.

    python packaging/measure_claude_code.py PROGRAM... [--model NAME]...

Each program runs in empty temporary homes against a recorder on loopback. Entries that are not measured are kept.
"""

import argparse
import json
import os
import sys
import tempfile
from pathlib import Path

import msgspec

from tare.core.formats.files import write_atomic
from tare.core.hosts.claude_code import sizes
from tare.core.hosts.claude_code.measure import Scales
from tare.core.model.machine import Machine, Mode
from tare.core.model.progress import Progress
from tare.core.tokens import counter_for

OLDER_MODELS = ("claude-opus-5-5", "claude-opus-4-7", "claude-sonnet-4-5")


def write(table: sizes.Table) -> None:
    """An entry to a line, so that a change shows which of them moved."""
    entries = sorted(table.sizes, key=lambda entry: (sizes.version_key(entry.version), entry.model, entry.mode))
    lines = ",\n".join(msgspec.json.encode(entry).decode() for entry in entries)
    own = ",\n".join(sorted(msgspec.json.encode(entry).decode() for entry in table.subagents))
    text = f'{{"format":{sizes.FORMAT},\n"aliases":{json.dumps(table.aliases)},\n"sizes":[\n{lines}\n],\n'
    text += f'"subagents":[\n{own}\n]}}\n'
    write_atomic(sizes.SHIPPED, text.encode())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("programs", nargs="+", type=Path)
    parser.add_argument("--model", action="append", help="default: those behind the aliases, and some older ones")
    parser.add_argument("--subagents", action="store_true", help="only subagents, for the models that have sizes")
    parser.add_argument("--extras", action="store_true", help="only what some setups bring in, for the same models")
    arguments = parser.parse_args()
    table = sizes.shipped() if sizes.SHIPPED.exists() else sizes.Table()
    with tempfile.TemporaryDirectory() as home:
        for program in arguments.programs:
            scales = Scales(program.resolve(), {"PATH": os.environ["PATH"], "SHELL": "/bin/bash"}, Progress())
            version, aliases = scales.identify()
            table.aliases[version] = aliases
            known = [entry.model for entry in table.sizes if entry.version == version]
            usual = (
                known
                if arguments.subagents or arguments.extras
                else [*map(sizes.plain_model, aliases.values()), *OLDER_MODELS]
            )
            for model in arguments.model or dict.fromkeys(usual):
                counter = counter_for(model, Machine(Path(home)))
                if not counter.exact:
                    sys.exit("Exact token counts need Python 3.12 or newer.")
                for mode in () if arguments.subagents else Mode:
                    if arguments.extras:
                        table.put(scales.with_extras(sizes.nearest([table], version, model, mode), counter))
                    else:
                        table.put(scales.measure(model, mode, counter))
                if not arguments.extras:
                    interactive = sizes.nearest([table], version, model, Mode.INTERACTIVE)
                    table.put_subagents(scales.subagents(interactive, counter))
                write(table)
                print(version, model, flush=True)


if __name__ == "__main__":
    main()
