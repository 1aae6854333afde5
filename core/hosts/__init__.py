"""One package per host, built from `kit`, behind `protocol.Host` and listed in `registry`."""

from tare.core.hosts import moved

moved.install()
