"""How many claims of a real agent's answers find their row, at depth read.

    python -m benchmarks.agent_logs DATA/logs/sparql-agent/runs.jsonl OUT [FIRST LAST]

The log is from github.com/statnett/Talk2PowerSystem_LLM. Each explanation is saved in OUT, and
one that is already there is not made again. Runs 1 to 50 shaped the rules for rows.
"""

import sys
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import kg_explain
from graph_store.readers.json_text import read_json_records

_BUILT_ON = 50


def report(name: str, explanations: Sequence[kg_explain.Explanation]) -> None:
    """Print the claims by verdict, and the steps by what they gave."""
    claims = [claim for e in explanations for claim in e.claims]
    steps = [step for e in explanations for step in e.steps]
    found = sum(claim.verdict == "supported" for claim in claims)
    print(f"{name}: {len(explanations)} runs, {found} of {len(claims)} claims find their row")
    print("  claims", dict(Counter(claim.verdict for claim in claims)))
    print("  answers", dict(Counter(e.verdict for e in explanations)))
    for tool in sorted({step.name for step in steps}):
        own = [step for step in steps if step.name == tool]
        wasted = [step for step in own if step.wasted]
        feeding = sum(bool(step.feeds) for step in wasted)
        print(f"  {tool}: {len(own)} steps, {len(wasted)} wasted, of which {feeding} feed a query")


def main(log: str, out: str, first: str = "1", last: str = "1000000") -> None:
    """Explain the runs from `first` to `last`."""
    Path(out).mkdir(parents=True, exist_ok=True)
    done, started = {}, time.process_time()
    for number, (_, run) in enumerate(read_json_records(log), 1):
        if int(first) <= number <= int(last):
            path = Path(out) / f"{number:03}.json"
            if not path.exists():
                kg_explain.explain(trace=run, depth="read").save(path)
            done[number] = kg_explain.load(path)
    report("All", list(done.values()))
    report("Set aside", [e for number, e in done.items() if number > _BUILT_ON])
    print(f"{time.process_time() - started:.0f} s of processor time")


if __name__ == "__main__":
    main(*sys.argv[1:])
