import sys

from tare.gui.entry import main

if __name__ == "__main__":
    sys.exit(main())
