from tare.core.hosts.kit.hooks import *  # noqa: F403
from tare.core.hosts.kit.host import *  # noqa: F403
from tare.core.hosts.kit.items import *  # noqa: F403
from tare.core.hosts.kit.paths import *  # noqa: F403
from tare.core.hosts.kit.servers import *  # noqa: F403
from tare.core.hosts.kit.survey import *  # noqa: F403
