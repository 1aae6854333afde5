"""Whether a host is open. One that holds its settings in memory would overwrite an edit from outside."""

from contextlib import suppress

from tare.core.hosts.protocol import Host
from tare.core.model.machine import Machine


def is_running(host: Host, machine: Machine) -> bool:
    import psutil

    stand_in = machine.env.get("TARE_SYSTEM_ROOT")
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            named = process.name().lower() in host.process_names and process.status() != psutil.STATUS_ZOMBIE
            # A stand-in machine, such as the demo, has only the programs that were started on it.
            if named and (not stand_in or process.environ().get("TARE_SYSTEM_ROOT") == stand_in):
                return True
    return False
