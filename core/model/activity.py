"""What a host's transcripts say was done: counts and names, never text.

Times are seconds since the epoch. A `key` names one event among all of a host's transcripts, and is the same each
time that the event is read. Events with the same key count once, in whatever files and order they turn up.
"""

from enum import StrEnum

from msgspec import Struct


class Origin(StrEnum):
    INTERACTIVE = "interactive"
    HEADLESS = "headless"
    SUBAGENT = "subagent"


class Call(Struct, gc=False):
    """One request to the model. The token classes do not overlap, and all are 0 where the host records none.

    `output` includes reasoning. `cache_write` includes `cache_write_1h`. Of several readings of a call, the one with
    the most output is kept. `request` tells apart calls that were given the same key, except that a subagent's call
    with the key of a main thread's is taken for a copy of it.
    """

    key: str
    at: float
    model: str = ""
    input: int = 0
    cache_write: int = 0
    cache_write_1h: int = 0
    cache_read: int = 0
    output: int = 0
    request: str = ""


class Prompt(Struct, gc=False):
    """Something that the user asked of the model. A subagent's task is not one."""

    key: str
    at: float


class Use(Struct, gc=False):
    """`trace` is spelled as in `Item.traces`, such as `tool:Read` or `slash:review`. One key may have several.

    `offered:mcp__SERVER__` is no use: it says that the server was there to be used.
    """

    key: str
    at: float
    trace: str


class Compaction(Struct, gc=False):
    """`before` and `after` are the host's own figures for the size of the context."""

    key: str
    at: float
    automatic: bool = True
    before: int | None = None
    after: int | None = None
    seconds: float | None = None


class Thread(Struct, kw_only=True):
    """One context that grows call by call: a conversation's own, or that of its subagent `agent`.

    `project` is the folder that it started in. `baseline` is the host's own figure, for a host whose calls have none.
    """

    conversation: str
    origin: Origin = Origin.INTERACTIVE
    agent: str = ""
    project: str | None = None
    baseline: int | None = None
    calls: list[Call] = []
    prompts: list[Prompt] = []
    uses: list[Use] = []
    compactions: list[Compaction] = []
