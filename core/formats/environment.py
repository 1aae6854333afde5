"""Environment variables whose reading is noted in the ledger."""

import os
from collections.abc import Iterator, Mapping

from tare.core.formats.ledger import question


class NotedVariables(Mapping[str, str]):
    """The process's own variables, or some of them."""

    def __init__(self, values: Mapping[str, str]) -> None:
        self._values = values

    def __getitem__(self, name: str) -> str:
        _variable(name)
        return self._values[name]

    def __iter__(self) -> Iterator[str]:
        _variables()
        return iter(self._values)

    def __len__(self) -> int:
        _variables()
        return len(self._values)


def unnoted(variables: Mapping[str, str]) -> Mapping[str, str]:
    """For what decides no result. Noting them all would outdate a kept scan with every new terminal."""
    return variables._values if isinstance(variables, NotedVariables) else variables


@question
def _variable(name: str) -> str | None:
    try:
        return os.environ.get(name)
    except UnicodeEncodeError:  # The name came from a user's file.
        return None


@question
def _variables() -> list[tuple[str, str]]:
    return sorted(os.environ.items())
