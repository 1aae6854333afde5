from tare.core.hosts.kit.replaying import *  # noqa: F403
