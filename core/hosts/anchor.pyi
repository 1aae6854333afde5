from tare.core.hosts.kit.anchor import *  # noqa: F403
