"""What the launcher installs on each system, or says instead. The systems are faked."""

import platform
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest
from packaging.requirements import Requirement

launch = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[1] / "packaging" / "launch.py")))


def fake(monkeypatch, system, machine, version):
    monkeypatch.setattr(platform, "system", lambda: system)
    monkeypatch.setattr(platform, "machine", lambda: machine)
    monkeypatch.setattr(platform, "mac_ver", lambda: (version * (system == "Darwin"), "", ""))
    monkeypatch.setattr(platform, "libc_ver", lambda: ("glibc" * bool(version), version))


@pytest.mark.parametrize(
    ("system", "machine", "version", "said"),
    [
        ("Darwin", "x86_64", "11.7.10", "macOS 12 or newer"),
        ("Darwin", "arm64", "13.6", None),
        ("Darwin", "x86_64", "10.16", None),
        ("Linux", "x86_64", "2.17", "glibc 2.28"),
        ("Linux", "x86_64", "", "glibc 2.28"),
        ("Linux", "armv7l", "2.36", "no wheel for armv7l"),
        ("Linux", "aarch64", "2.36", None),
        ("Windows", "ARM64", "", None),
    ],
)
def test_a_system_without_wheels_is_told_so(monkeypatch, system, machine, version, said):
    fake(monkeypatch, system, machine, version)
    assert said in launch.lack_of_wheels() if said else launch.lack_of_wheels() is None


def test_windows_on_arm_is_sent_to_the_x64_python(monkeypatch):
    fake(monkeypatch, "Windows", "ARM64", "")
    monkeypatch.setitem(launch.make_venv.__globals__, "candidates", set)
    with pytest.raises(SystemExit, match="x64"):
        launch.make_venv()
    monkeypatch.setattr("sysconfig.get_platform", lambda: "win-arm64")
    with pytest.raises(AssertionError):
        exec(launch._ASK_VERSION)


@pytest.mark.parametrize(
    ("system", "machine", "version", "release", "qt", "cryptography"),
    [
        ("Darwin", "arm64", "13.6", "22.6.0", "==6.9.3", "==51"),
        ("Darwin", "x86_64", "12.7", "21.6.0", "==6.9.3", "==48"),
        ("Darwin", "x86_64", "14.1", "23.1.0", "==6.12", "==48"),
        ("Linux", "x86_64", "2.36", "5.4.22.1-generic", "==6.12", "==51"),
        ("Linux", "aarch64", "2.36", "6.1.0-13-arm64", "", "==51"),
    ],
)
def test_each_system_gets_pins_that_it_has_wheels_for(monkeypatch, system, machine, version, release, qt, cryptography):
    fake(monkeypatch, system, machine, version)
    facts = {"sys_platform": system.lower(), "platform_machine": machine, "platform_release": release}
    pins = [pin for pin in map(Requirement, launch.pins().splitlines()) if not pin.marker or pin.marker.evaluate(facts)]
    for name, wanted in (("pyside6-essentials", qt), ("shiboken6", qt), ("cryptography", cryptography)):
        assert [str(pin.specifier)[: len(wanted)] for pin in pins if pin.name == name] == [wanted] * bool(wanted)
