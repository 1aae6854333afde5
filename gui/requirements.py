"""Says what the system lacks when Qt cannot start, where Qt itself would abort."""

import os
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

_MISSING = re.compile(r"(lib[\w.+-]+?\.so\.\d+)\S*: cannot open shared object")
_ODD_PACKAGES = {"libglib-2.0": "libglib2.0-0", "libgthread-2.0": "libglib2.0-0", "libz": "zlib1g"}
_ERROR_ICON = 0x10
_WITHOUT_A_WINDOW = "`tare scan` and the other commands work without a window."


def tell(message: str) -> None:
    """A program that Windows started from a shortcut has nowhere to print."""
    if sys.platform == "win32" and sys.stderr is None:
        import ctypes

        ctypes.windll.user32.MessageBoxW(None, f"Tare cannot start: {message}", "Tare", _ERROR_ICON)
    else:
        print(f"tare: {message}", file=sys.stderr, flush=True)


def explain_import(error: Exception) -> str:
    found = _MISSING.search(str(error))
    if not found:
        return f"Qt could not be loaded: {error}. {_WITHOUT_A_WINDOW}"
    libraries = sorted({found[1], *_all_missing()})
    for_dnf = " ".join(f"'{library}()(64bit)'" for library in libraries)
    return (
        f"the window needs the system {'libraries' if libraries[1:] else 'library'} {', '.join(libraries)}.\n"
        f"  Debian, Ubuntu: sudo apt install {' '.join(dict.fromkeys(map(_package, libraries)))}\n"
        f"  Fedora:         sudo dnf install {for_dnf}\n{_WITHOUT_A_WINDOW}"
    )


def _all_missing() -> list[str]:
    """The loader stops at the first library that it lacks. `ldd` goes on."""
    spec = find_spec("PySide6")
    files = [path for folder in (spec and spec.submodule_search_locations) or () for path in _qt_files(Path(folder))]
    try:
        listed = subprocess.run(["ldd", *files], capture_output=True, stdin=subprocess.DEVNULL).stdout
    except OSError:
        return []
    return re.findall(r"(lib\S+\.so\.\d+) => not found", listed.decode(errors="replace"))


def _qt_files(folder: Path) -> list[Path]:
    return [*folder.glob("Qt/lib/libQt6Widgets.so.6"), *folder.glob("Qt/plugins/platforms/libqxcb.so")]


def _package(library: str) -> str:
    name, _, version = library.partition(".so.")
    return _ODD_PACKAGES.get(name) or name.lower() + ("-" if name[-1].isdigit() else "") + version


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
