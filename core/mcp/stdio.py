"""A stdio transport for the official client.

Its own would add Tare's environment to the server's, read a line of any length, and leave running whatever a
server that exits cleanly has started.
"""

import json
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress

import anyio
from anyio.abc import ByteReceiveStream, Process
from anyio.streams.buffered import BufferedByteReceiveStream
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp.shared.message import SessionMessage
from mcp.types import jsonrpc_message_adapter

from tare.core.formats.programs import guarded
from tare.core.mcp.trace import REPLY_BYTES, Trace
from tare.core.model.errors import TareError
from tare.core.model.servers import Server
from tare.core.system.family import CREATION_FLAGS, Family
from tare.core.system.programs import startable

Streams = tuple[MemoryObjectReceiveStream[SessionMessage | Exception], MemoryObjectSendStream[SessionMessage]]

_GRACE_SECONDS = 0.5
_KEPT_BYTES = 64 * 2**10
_CLOSED = (anyio.BrokenResourceError, anyio.ClosedResourceError, anyio.IncompleteRead, OSError)


@asynccontextmanager
async def connect(server: Server, env: Mapping[str, str], trace: Trace) -> AsyncIterator[Streams]:
    """`env` is all of the server's environment."""
    process = await _start(server, env)
    family = Family(process.pid)
    replies_in, replies = anyio.create_memory_object_stream[SessionMessage | Exception](0)
    requests, requests_out = anyio.create_memory_object_stream[SessionMessage](0)
    try:
        async with replies_in, replies, requests, requests_out, anyio.create_task_group() as tasks:
            tasks.start_soon(_read, process, replies_in, trace)
            tasks.start_soon(_write, process, requests_out)
            tasks.start_soon(_keep_complaints, process.stderr, trace)
            tasks.start_soon(_follow, process, family, replies_in)
            try:
                yield replies, requests
            finally:
                family.note()
                with anyio.CancelScope(shield=True):
                    await _ask_to_end(process, trace)
                tasks.cancel_scope.cancel()
    finally:
        family.end()
        with anyio.move_on_after(2, shield=True):
            await process.aclose()


async def _start(server: Server, env: Mapping[str, str]) -> Process:
    if server.cwd and not server.cwd.is_dir():
        raise TareError(f"Its folder {server.cwd} does not exist.")
    env = guarded(env, server.cwd)
    try:
        command = startable([server.command, *server.args], env, server.cwd)
        return await anyio.open_process(
            command, cwd=server.cwd, env=env, start_new_session=True, creationflags=CREATION_FLAGS
        )
    except FileNotFoundError as error:
        raise TareError(f"The program {server.command!r} was not found. Install it, or give its full path.") from error
    except (OSError, ValueError) as error:
        raise TareError(f"It could not be started: {getattr(error, 'strerror', error)}.") from error


async def _read(process: Process, replies: MemoryObjectSendStream[SessionMessage | Exception], trace: Trace) -> None:
    assert process.stdout
    lines = BufferedByteReceiveStream(process.stdout)
    with replies, suppress(*_CLOSED):
        while True:
            try:
                line = await lines.receive_until(b"\n", REPLY_BYTES)
            except anyio.DelimiterNotFound:
                line = lines.buffer
            trace.receive(len(line) + 1)
            try:
                # Written out again to drop half an emoji, which servers leave when they cut text short.
                text = json.dumps(json.loads(line.decode(errors="replace")), ensure_ascii=False)
                message = jsonrpc_message_adapter.validate_json(text.encode(errors="replace"))
            except (ValueError, RecursionError):
                await anyio.lowlevel.checkpoint()  # Many servers log to the wrong stream. Hosts skip such lines too.
            else:
                await replies.send(SessionMessage(message))


async def _write(process: Process, requests: MemoryObjectReceiveStream[SessionMessage]) -> None:
    assert process.stdin
    async for request in requests:
        with suppress(*_CLOSED):
            await process.stdin.send(
                request.message.model_dump_json(by_alias=True, exclude_unset=True).encode() + b"\n"
            )


async def _keep_complaints(stream: ByteReceiveStream | None, trace: Trace) -> None:
    assert stream
    with suppress(*_CLOSED):
        async for chunk in stream:
            trace.complaints = (trace.complaints + chunk)[-_KEPT_BYTES:]


async def _follow(
    process: Process, family: Family, replies: MemoryObjectSendStream[SessionMessage | Exception]
) -> None:
    while process.returncode is None:
        family.note()
        await anyio.sleep(0.2)
    # A child that outlives the server keeps its output open, and the client would wait on.
    await anyio.sleep(_GRACE_SECONDS)
    replies.close()


async def _ask_to_end(process: Process, trace: Trace) -> None:
    """By closing its input, then by a signal: a container's client must get the chance to stop the container."""
    assert process.stdin
    with anyio.move_on_after(_GRACE_SECONDS), suppress(*_CLOSED):
        await process.stdin.aclose()
        await process.wait()
    trace.exit_code = process.returncode
    if process.returncode is None:
        with anyio.move_on_after(_GRACE_SECONDS), suppress(ProcessLookupError):
            process.terminate()
            await process.wait()
