"""python -m training.small_set EXAMPLES.jsonl OUT.jsonl

Draws as many examples as a processor can train on in an hour, each cut to a few lines.
"""

import argparse
import json
import random
from collections import defaultdict
from pathlib import Path
from typing import Any

_WANTED = {
    "written": 5400,
    "written, computed": 700,
    "generated": 1700,
    "generated, computed": 1100,
    "reply": 900,
    "role": 800,
    "pronoun": 200,
}
_LONGEST = 900

Row = dict[str, Any]


def kind_of(row: Row) -> str:
    claim, premise = row["claim"], row["premise"]
    if claim.startswith(("The speaker", "This is only a")):
        return "role"
    if claim.startswith("Question:") and premise.startswith("• In answer to:"):
        return "reply"
    if '" means ' in claim:
        return "pronoun"
    return ("generated" if row["source"] == "world" else "written") + ", computed" * (
        "• Computed:" in premise
    )


def shortened(row: Row, chance: random.Random) -> Row:
    """Without most of the lines that the verdict does not rest on, the last ones first."""
    lines = row["premise"].split("• ")[1:]
    if not row["used"] and (row["verdict"] in (0, 2) or len(lines) < 3):
        return row
    used = row["used"] or [0] * len(lines)
    spare = [at for at, use in enumerate(used) if use == 0 and not lines[at].startswith("In answ")]
    spare.sort(key=lambda at: at * chance.random())
    kept = [at for at in range(len(lines)) if at not in spare[chance.choice([1, 2, 2, 3, 4, 8]) :]]
    premise = " ".join(f"• {lines[at].strip()}" for at in kept) or "-"
    return row | {"premise": premise, "used": [used[at] for at in kept] if row["used"] else []}


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("examples", type=Path)
    parser.add_argument("out", type=Path)
    given, chance = parser.parse_args(), random.Random(0)
    kinds: dict[str, dict[tuple[str, str, int], Row]] = defaultdict(dict)
    for row in map(json.loads, given.examples.read_bytes().splitlines()):
        if len((short := shortened(row, chance))["premise"]) <= _LONGEST:
            kinds[kind_of(row)][row["claim"], row["premise"][:30], row["verdict"]] = short
    with given.out.open("w", encoding="utf-8") as file:
        for kind, count in _WANTED.items():
            for row in chance.sample(list(kinds[kind].values()), min(count, len(kinds[kind]))):
                print(json.dumps(row, ensure_ascii=False), file=file)


if __name__ == "__main__":
    main()
