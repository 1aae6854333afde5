"""What the frozen app runs."""

import runpy
import sys

from tare.gui.entry import main

_DEMO_SERVER = "tare.core.demo.server"

if __name__ == "__main__":
    # The demo starts its stand-in servers with `sys.executable -m`, which here is this program.
    if sys.argv[1:3] == ["-m", _DEMO_SERVER]:
        del sys.argv[1:3]
        runpy.run_module(_DEMO_SERVER, run_name="__main__")
    else:
        sys.exit(main())
