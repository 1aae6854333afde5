from tare.core.hosts.kit.sharing import *  # noqa: F403
