from tare.core.hosts.kit.yaml_header import *  # noqa: F403
