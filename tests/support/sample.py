"""A sample setup for the made-up host."""

from tests.support.files import lay_out
from tests.support.setups import skill


def one_of_everything(home, project):
    settings = {"servers": {"docs": {"command": "docs"}}, "disabled": {"skill": ["slides"]}}
    files = {"settings.json": settings, "agents/reviewer.md": skill("reviewer"), "agents/bare.md": "No header."}
    lay_out(home / ".sample", files | {"skills/slides/SKILL.md": skill("slides")})
    return lay_out(project, {"AGENTS.md": "Use tabs.\n"})
