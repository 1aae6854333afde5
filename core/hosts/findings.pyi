from tare.core.hosts.kit.findings import *  # noqa: F403
from tare.core.hosts.kit.items import *  # noqa: F403
