"""The `tare` program: the commands of the core, and the two that open the window. Qt is imported only for those."""

import atexit
import gc
import sys
from collections.abc import Sequence


def main(arguments: Sequence[str] | None = None) -> int:
    if getattr(sys, "frozen", False):
        import multiprocessing

        multiprocessing.freeze_support()
    words = list(sys.argv[1:] if arguments is None else arguments)
    if not words:
        # With nothing to parse, the window need not wait for the command line's libraries.
        from tare.gui.launch import Request, launch

        return launch(Request())

    from tare.core.cli.pipes import outlive_readers

    outlive_readers()
    # A command builds many objects and drops few. Going through them all again on the way out is time lost.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    if words[0] == "scan" and "--debug" not in words:
        from tare.core.cli.repeating import run_or_repeat

        return run_or_repeat(words, lambda: _run(words))
    if words[0] == "status" and "--line" in words and not {"-h", "--help", "--install-line", "--debug"} & set(words):
        from tare.core.cli import line

        return line.show(line.options_in(words))
    return _run(words)


def _run(words: list[str]) -> int:
    from tare.core.cli import app
    from tare.gui import commands

    program = app.build(words[0])
    commands.register(program)
    return app.run(program, commands.with_default_command(program, words))
