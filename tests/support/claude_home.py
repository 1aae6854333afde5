"""A throwaway Claude Code home, weighed and switched without the real program."""

import json
from dataclasses import replace

from tare.core.changes.journal import Consent
from tare.core.hosts.claude_code.host import HOST
from tare.core.mcp.cache import store_listing
from tare.core.model.intents import Reach, State, Switch
from tare.core.model.servers import Listing
from tare.core.workbench import Workbench
from tests.support.files import lay_out
from tests.support.systems import etc

USER = "~/.claude/settings.json"
SHARED = ".claude/settings.json"
LOCAL = ".claude/settings.local.json"
MANAGED = f"{etc('claude-code')}/managed-settings.json"


def skill(description, extra="", body="The body.\n"):
    return f"---\ndescription: {description}\n{extra}---\n{body}"


def agent(name, extra=""):
    return skill("Helps.", f"name: {name}\n{extra}")


def workflow(name, description="Does it.", **more):
    return f"export const meta = {json.dumps({'name': name, 'description': description, **more})}\nreturn 1\n"


def tool(name, **more):
    return {"name": name, "description": f"Does {name}.", "inputSchema": {"type": "object"}, **more}


class ClaudeHome:
    """Names start at the home with `~/`, at the stand-in for the system with `/`, and otherwise at the project."""

    def __init__(self, setup):
        self.setup = setup

    def path(self, name):
        name = str(name)
        if name.startswith(str(self.setup.machine.home)):
            return self.setup.project / name
        if name.startswith("/"):
            return self.setup.machine.system_path(name)
        return self.setup.machine.home / name[2:] if name.startswith("~/") else self.setup.project / name

    def write(self, files):
        lay_out("/", {self.path(name): content for name, content in files.items()})
        return self

    def link(self, name, target):
        self.path(name).parent.mkdir(parents=True, exist_ok=True)
        self.path(name).symlink_to(self.path(target))

    def read(self, name):
        return json.loads(self.path(name).read_bytes())

    def bench(self, **changes):
        bench = Workbench(HOST, replace(self.setup, **changes))
        bench.refresh()
        return bench

    def scan(self, **changes):
        return self.bench(**changes).baseline

    def sent(self, *kinds, **changes):
        """The text of each of the user's items that is in the request."""
        items = self.scan(**changes).items
        return {item.id: item.text for item in items if item.chars and not item.fixed and item.kind in kinds}

    def answer(self, tools, instructions=""):
        for server in self.scan().servers:
            store_listing(self.setup.machine, server, Listing(tuple(tools), instructions))

    def plan(self, item_id, state=State.OFF, reach=Reach.PROJECT):
        return self.bench().preview([Switch(item_id, state)], reach)

    def refusal(self, *arguments):
        (refusal,) = self.plan(*arguments).refusals
        return refusal.reason

    def apply(self, intent, reach=Reach.PROJECT):
        bench = self.bench()
        bench.set_reach(reach)
        refusals = bench.add([Switch(intent, State.OFF) if isinstance(intent, str) else intent])
        assert not refusals, refusals
        review = bench.review()
        bench.apply(Consent(tracked=True, guards=frozenset(review.guards)))
        return review
