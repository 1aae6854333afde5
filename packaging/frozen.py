"""What the frozen app runs."""

import runpy
import sys

from tare.gui.entry import main

# Tare starts these with `sys.executable`, which here is this program.
_HELPERS = (["-m", "tare.core.demo.server"], ["-P", "-m", "tare.core.tokens.apart"])

if __name__ == "__main__":
    if words := next((words for words in _HELPERS if sys.argv[1 : len(words) + 1] == words), None):
        del sys.argv[1 : len(words) + 1]
        runpy.run_module(words[-1], run_name="__main__")
    else:
        sys.exit(main())
