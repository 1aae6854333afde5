"""How often Tare and the real Claude Code agree on whether a generated settings file is void."""

import argparse
import json

from tests.support.claude import VERSIONS
from tests.support.claude_settings import compare


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=5000)
    parser.add_argument("--first-seed", type=int, default=100_000)
    parser.add_argument("--version", choices=VERSIONS, default=VERSIONS[0])
    arguments = parser.parse_args()
    void, *wrong = compare(arguments.version, range(arguments.first_seed, arguments.first_seed + arguments.files))
    counts = []
    for name, cases in zip(("missed", "wrongly called void", "with a sound key blamed"), wrong, strict=True):
        counts.append(f"{len(cases)} {name}")
        for case in cases:
            print(name, json.dumps(case, ensure_ascii=False))
    print(f"{arguments.files} files, {void} void: {', '.join(counts)}")


if __name__ == "__main__":
    main()
