"""Writes resources/claude-code-windows-sizes.json from claude.exe, on Windows or under Wine. See docs/verify.md.

python packaging/measure_claude_code_windows.py CLAUDE.EXE BASH.EXE

Git for Windows must not be installed in its usual place, or Claude Code finds its Bash in both measurements.
"""

import sys
import tempfile
from pathlib import Path

import msgspec

from tare import resources
from tare.core.hosts.claude_code import guards, sizes
from tare.core.hosts.claude_code.measure import Scales
from tare.core.model.machine import Machine, Mode
from tare.core.model.progress import Progress
from tare.core.tokens import counter_for


def main(program: str, bash: str) -> None:
    lines = []
    for shell, own in (("powershell", {}), ("bash", {"CLAUDE_CODE_GIT_BASH_PATH": bash})):
        scales = Scales(Path(program), guards.environment_to_start(Machine.detect()) | own, Progress())
        model = sizes.plain_model(scales.identify()[1]["default"])
        with tempfile.TemporaryDirectory() as home:
            measured = scales.measure(model, Mode.HEADLESS, counter_for(model, Machine(Path(home))))
        lines.append(b'"%s":%s' % (shell.encode(), msgspec.json.encode(measured)))
    (resources.FOLDER / "claude-code-windows-sizes.json").write_bytes(b"{%s}\n" % b",\n".join(lines))


if __name__ == "__main__":
    main(*sys.argv[1:])
