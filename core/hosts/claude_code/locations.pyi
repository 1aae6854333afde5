from tare.core.hosts.claude_code.paths import *  # noqa: F403
from tare.core.hosts.kit.untyped import *  # noqa: F403
