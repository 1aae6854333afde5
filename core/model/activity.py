"""What a host's transcripts say was done: counts and names, never text.

Times are seconds since the epoch. A `key` names one event among all of a host's transcripts, and is the same each
time that the event is read. Events with the same key count once, in whatever files and order they turn up.
"""

from enum import StrEnum

from msgspec import Struct

CHARS_PER_TOKEN = 3.5  # Where the billed growth of a context does not say.

# Bits of `Call.terms`. The history index stores them.
FAST = 1
US_ONLY = 2
RECONFIGURED = 4  # The system prompt or the tool list differs from the last call's.


class Origin(StrEnum):
    INTERACTIVE = "interactive"
    HEADLESS = "headless"
    SUBAGENT = "subagent"


class Cause(StrEnum):
    """What put a billed token in a request."""

    BASELINE = "baseline"
    TOOL_RESULT = "tool_result"
    HOOK = "hook"
    PROMPT = "prompt"
    REPLY = "reply"
    COMPACTION = "compaction"
    CACHE_REBUILD = "cache_rebuild"
    OUTPUT = "output"
    UNATTRIBUTED = "unattributed"


class Rebuild(StrEnum):
    """Why tokens that had been cached were written again."""

    IDLE = "idle"
    MODEL_SWITCH = "model_switch"
    CONFIGURATION = "configuration"
    UNKNOWN = "unknown"


Piece = tuple[Cause, str, int]
"""Text that joined a context: its cause, the name of its tool, hook or item or else "", and its length."""


class Call(Struct, gc=False):
    """One request to the model. The token classes do not overlap, and all are 0 where the host records none.

    `output` includes reasoning. `cache_write` includes `cache_write_1h`. Of several readings of a call, the one with
    the most output is kept. `request` tells apart calls that were given the same key, except that a subagent's call
    with the key of a main thread's is taken for a copy of it.

    `added` is what joined the context since the thread's last call, that call's own reply included; None where the
    transcript does not show it. `rebuild` is what the transcript says of a lost cache. `looks` marks a reply that
    asked for one tool only, and one that changes nothing. A compaction shows in `added` as a piece of its own, with
    only what came after it. At a first call, baseline pieces are named by an item's id, one of its traces or
    `file:PATH`; one of no length says that there is more than was recorded.

    `after` is the key of the call before, which ties a resumed conversation to its original. `context` is the size of
    the request, where the tokens add up several passes over it. A call with 0 stands beside the thread, as an advisor's
    or a summary's does, and is charged whole to its one piece. `searches` of the web are billed apiece.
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
    added: list[Piece] | None = None
    rebuild: Rebuild | None = None
    looks: bool = False
    after: str = ""
    context: int | None = None
    terms: int = 0
    searches: int = 0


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
    `agent_type` is the subagent's name, where the transcript gives it. `copied` are the keys of events that it only
    repeats from another thread, which an index of format 1 took for its own.
    """

    conversation: str
    origin: Origin = Origin.INTERACTIVE
    agent: str = ""
    agent_type: str = ""
    project: str | None = None
    baseline: int | None = None
    calls: list[Call] = []
    prompts: list[Prompt] = []
    uses: list[Use] = []
    compactions: list[Compaction] = []
    copied: list[str] = []
