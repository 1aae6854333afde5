from tare.core.hosts.kit.renaming import *  # noqa: F403
