"""Runs a `tare` command in this process."""

import contextlib
import io
import json
from typing import NamedTuple

from tare.core.cli import app


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def tare(*arguments):
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        code = app.run(app.build(), [str(argument) for argument in arguments])
    return Result(code, out.getvalue(), err.getvalue())
