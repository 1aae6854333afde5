from tare.core.hosts.kit.launching import *  # noqa: F403
