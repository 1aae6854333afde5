"""Says what the system lacks when Qt cannot start, where Qt itself would abort."""

import os
import re
from pathlib import Path

_MISSING = re.compile(r"(lib[\w.+-]+?)\.so\.(\d+)\S*: cannot open shared object")
_ODD_PACKAGES = {"libglib-2.0": "libglib2.0-0", "libgthread-2.0": "libglib2.0-0", "libz": "zlib1g"}
_WITHOUT_A_WINDOW = "`tare scan` and the other commands work without a window."


def explain_import(error: Exception) -> str:
    found = _MISSING.search(str(error))
    if not found:
        return f"Qt could not be loaded: {error}. {_WITHOUT_A_WINDOW}"
    name, version = found.groups()
    package = _ODD_PACKAGES.get(name) or name.lower() + ("-" if name[-1].isdigit() else "") + version
    return (
        f"the window needs the system library {name}.so.{version}.\n"
        f"  Debian, Ubuntu: sudo apt install {package}\n"
        f"  Fedora:         sudo dnf install '{name}.so.{version}()(64bit)'\n{_WITHOUT_A_WINDOW}"
    )


def explain_platform(plugins: Path, said: str) -> str:
    """Qt blames the same library whatever is wrong, so this loads the plugin to find the real cause."""
    import ctypes

    display = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    plugin = plugins / "platforms" / "libqxcb.so"
    if not plugin.exists() or os.environ.get("QT_QPA_PLATFORM", "xcb") not in ("xcb", "wayland", ""):
        return f"{said.strip()}\n{_WITHOUT_A_WINDOW}"
    if not display:
        return f"there is no display to open the window on: DISPLAY is not set. {_WITHOUT_A_WINDOW}"
    try:
        ctypes.CDLL(str(plugin))
    except OSError as error:
        return explain_import(error)
    return f"the display {display} cannot be opened. {_WITHOUT_A_WINDOW}"
