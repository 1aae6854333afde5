"""Asks many servers for their tools at once. Only ever at the user's request."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace

from tare.core.mcp.cache import fingerprint, store_failure, store_listing
from tare.core.model.errors import TareError
from tare.core.model.machine import Machine
from tare.core.model.progress import Progress
from tare.core.model.servers import Listing, Server

TIME_LIMIT = 30.0
"""In seconds, for each server. `npx` may have to download it first."""
_AT_ONCE = 8


@dataclass(frozen=True)
class Outcome:
    """A listing, or the reason that there is none: full sentences, with no secret in them."""

    server: Server
    listing: Listing | None = None
    error: str | None = None


def probe_servers(
    servers: Iterable[Server], machine: Machine, progress: Progress | None = None, time_limit: float = TIME_LIMIT
) -> list[Outcome]:
    """One outcome for each server, in their order. One with a `refusal` is never started.

    Each listing goes to the cache as it comes, so `Cancelled` loses none. A failure leaves an older listing in place.
    """
    servers, progress = list(servers), progress or Progress()
    distinct = {fingerprint(server): server for server in servers if server.refusal is None}
    progress.check()
    answers: dict[str, Listing | str] = {}
    if distinct:
        import anyio

        progress.report(0, len(distinct), "Starting the servers")
        anyio.run(_ask_all, distinct, answers, machine, progress, time_limit)
    progress.check()
    found = [server.refusal if server.refusal is not None else answers[fingerprint(server)] for server in servers]
    return [
        Outcome(server, error=answer) if isinstance(answer, str) else Outcome(server, answer)
        for server, answer in zip(servers, found, strict=True)
    ]


async def _ask_all(
    servers: dict[str, Server], answers: dict[str, Listing | str], machine: Machine, progress: Progress, seconds: float
) -> None:
    import anyio

    from tare.core.mcp.handshake import ask

    turns = anyio.Semaphore(_AT_ONCE)

    async def ask_one(key: str, server: Server) -> None:
        async with turns:
            try:
                listing = await ask(server, machine, seconds)
                store_listing(replace(machine, env={**machine.env, **server.inherited}), server, listing)
                answers[key] = listing
            except TareError as error:
                answers[key] = str(error)
                # A remote server may only lack the host's sign-in.
                if server.transport == "stdio":
                    with suppress(OSError):
                        store_failure(machine, server)
            except OSError as error:
                answers[key] = f"Its tools could not be saved in {machine.cache_dir}: {error.strerror}."
        progress.report(len(answers), len(servers), server.name)

    async with anyio.create_task_group() as tasks:
        for key, server in servers.items():
            tasks.start_soon(ask_one, key, server)
        while len(answers) < len(servers) and not progress.cancelled:
            await anyio.sleep(0.05)
        tasks.cancel_scope.cancel()
