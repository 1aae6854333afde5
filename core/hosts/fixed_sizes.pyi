from tare.core.hosts.kit.fixed_sizes import *  # noqa: F403
