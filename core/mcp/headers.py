"""Runs the command that gives a remote server's headers, which are as a rule a short-lived credential."""

import json
import subprocess
from collections.abc import Mapping
from dataclasses import replace

import anyio

from tare.core.formats.programs import guarded
from tare.core.formats.secrets_finding import in_environment, in_variables
from tare.core.formats.secrets_known import KNOWN
from tare.core.model.servers import Helper, Server
from tare.core.system.family import CREATION_FLAGS, Family

SECONDS = 10
_MOST_BYTES = 2**20


async def with_helped_headers(server: Server, env: Mapping[str, str]) -> tuple[Server, str]:
    """Also a sentence on why the command gave none. The host then goes on without them, and so does Tare."""
    if server.helper is None:
        return server, ""
    try:
        with anyio.fail_after(SECONDS):
            code, output = await _run(server.helper, env, server.host_env)
        headers = None if code else json.loads(output)
    except TimeoutError:
        return server, f" Its command for headers did not end within {SECONDS} seconds."
    except OSError as error:
        return server, f" Its command for headers could not be started: {error.strerror}."
    except (ValueError, RecursionError):
        code, headers = 0, None
    if not isinstance(headers, dict) or not all(isinstance(value, str) for value in headers.values()):
        how = f"exited with code {code}" if code else "did not print a JSON object of strings"
        return server, f" Its command for headers {how}."
    for value in headers.values():
        KNOWN.learn(in_variables({"token": value}))
    given = {name.lower() for name in headers}
    kept = {name: value for name, value in server.headers.items() if name.lower() not in given}
    return replace(server, headers=kept | headers), ""


async def _run(helper: Helper, env: Mapping[str, str], always: Mapping[str, str]) -> tuple[int, bytes]:
    if not helper.gets_secrets:
        env = {name: value for name, value in env.items() if name in always or not any(in_environment({name: value}))}
    env = guarded(env, helper.cwd)
    process = await anyio.open_process(
        helper.command,
        stdin=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=helper.cwd,
        env=env,
        start_new_session=True,
        creationflags=CREATION_FLAGS,
    )
    family, output = Family(process.pid), b""
    try:
        assert process.stdout
        async for chunk in process.stdout:
            output += chunk
            if len(output) > _MOST_BYTES:
                raise ValueError
        return await process.wait(), output
    finally:
        family.note()
        family.end()
        with anyio.move_on_after(2, shield=True):
            await process.aclose()
