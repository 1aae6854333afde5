from tare.core.hosts.kit.untyped import *  # noqa: F403
