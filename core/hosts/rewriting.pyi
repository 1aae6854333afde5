from tare.core.hosts.kit.rewriting import *  # noqa: F403
