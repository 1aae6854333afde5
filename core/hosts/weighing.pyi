from tare.core.hosts.kit.weighing import *  # noqa: F403
