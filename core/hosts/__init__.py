"""One package per host, behind `protocol.Host` and listed in `registry`."""
