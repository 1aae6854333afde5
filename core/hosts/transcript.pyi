from tare.core.hosts.kit.transcript import *  # noqa: F403
