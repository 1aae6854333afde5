"""The computer that Tare looks at: its home folder, environment and platform."""

import os
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from pathlib import Path

import platformdirs


def _leads_to_own_home(name: str, value: str, other_home: Path) -> bool:
    """Such as a CLAUDE_CONFIG_DIR among the user's own files, which says nothing of another home."""
    if Path(value).is_relative_to(other_home):
        return False
    is_own_folder = name.endswith(("_DIR", "_HOME")) and Path(value).is_relative_to(Path.home())
    return is_own_folder or name.startswith(("XDG_", "APPDATA", "LOCALAPPDATA"))


@dataclass(frozen=True)
class Machine:
    """Nothing else in Tare reads the process's home or environment, so any home can stand in."""

    home: Path
    env: Mapping[str, str] = field(default_factory=dict, hash=False, repr=False)
    platform: str = sys.platform

    @classmethod
    def detect(cls, home: Path | None = None) -> "Machine":
        env = dict(os.environ)
        if home is None or home.resolve() == Path.home().resolve():
            return cls(Path.home(), env)
        home = home.resolve()
        return cls(home, {name: value for name, value in env.items() if not _leads_to_own_home(name, value, home)})

    def folder_from_env(self, name: str, default: Path) -> Path:
        return Path(self.env[name]).absolute() if self.env.get(name) else default

    def system_path(self, path: str) -> Path:
        """A machine-wide location such as `/etc/cursor`. `TARE_SYSTEM_ROOT` moves them all, for the demo and tests."""
        root = self.env.get("TARE_SYSTEM_ROOT")
        return Path(root, path.replace("\\", "/").replace(":", "").lstrip("/")) if root else Path(path)

    @cached_property
    def app_data(self) -> Path:
        """Where desktop programs keep their settings on this platform."""
        if self.platform == "darwin":
            return self.home / "Library" / "Application Support"
        if self.platform == "win32":
            return self.folder_from_env("APPDATA", self.home / "AppData" / "Roaming")
        return self.folder_from_env("XDG_CONFIG_HOME", self.home / ".config")

    @cached_property
    def config_dir(self) -> Path:
        """Tare's preferences and profiles."""
        return self._own_folder(platformdirs.user_config_path, ".config")

    @cached_property
    def data_dir(self) -> Path:
        """Tare's journal, history index, experiments and parked servers."""
        return self._own_folder(platformdirs.user_data_path, ".local/share")

    @cached_property
    def cache_dir(self) -> Path:
        """What Tare can work out again."""
        return self._own_folder(platformdirs.user_cache_path, ".cache", "Cache")

    def _own_folder(self, usual: Callable[..., Path], default: str, on_windows: str = "") -> Path:
        if sys.platform == "win32":
            # platformdirs asks Windows itself, which names the signed-in user's folder whatever the home is.
            return self.folder_from_env("LOCALAPPDATA", self.home / "AppData" / "Local") / "tare" / on_windows
        folder = usual("tare", appauthor=False)
        if self.home == Path.home():
            return folder
        # Another home keeps its own records, so that its changes never mix with the user's.
        inside = folder.is_relative_to(Path.home())
        return self.home / (folder.relative_to(Path.home()) if inside else Path(default, "tare"))


class Mode(StrEnum):
    INTERACTIVE = "interactive"
    HEADLESS = "headless"


@dataclass(frozen=True)
class Setup:
    """One way of starting a host. `model` is None for the one that the host would choose.

    With `agent`, the baseline is that subagent's, as the conversation so started would run it. `added_folders` are
    absolute, and named to the host at its start, as with Claude Code's `--add-dir`.
    """

    machine: Machine
    project: Path
    model: str | None = None
    mode: Mode = Mode.INTERACTIVE
    agent: str | None = None
    added_folders: tuple[Path, ...] = ()
