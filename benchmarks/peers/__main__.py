"""Run the peers beside us, then write report.md and quality-against-cost.png.

python -m benchmarks.peers DATA --out DIR [--all]

By default a few questions of the main stages run, and none is begun after 15 minutes.
Each result is stored as it finishes: the same command resumes, and a stopped run still reports.
"""

import argparse
import signal
import sys
import time
import traceback
from contextlib import closing
from pathlib import Path

from benchmarks.peers.plot import plot
from benchmarks.peers.report import report
from benchmarks.peers.results import Results
from benchmarks.peers.stages import BRIEF, STAGES, Bench
from graph_store.files import write_whole

_QUESTIONS, _BRIEF_MINUTES = 20, 15


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.peers", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds pathquestion/ and 2wiki/")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--questions", type=int, help="the most for any stage")
    parser.add_argument("--stages", nargs="*", choices=STAGES, help="none: only report")
    parser.add_argument("--all", action="store_true", help="every stage: takes hours")
    parser.add_argument("--minutes", type=float, help="start no question after this long")
    arguments = parser.parse_args()
    if not (arguments.data / "pathquestion").is_dir():
        parser.error(f"{arguments.data} has no pathquestion folder")
    plan = dict.fromkeys(STAGES if arguments.stages is None else arguments.stages, _QUESTIONS)
    minutes = arguments.minutes
    if arguments.stages is None and not arguments.all:
        plan, minutes = BRIEF, minutes or _BRIEF_MINUTES
    plan = {stage: arguments.questions or usual for stage, usual in plan.items()}
    results = Results(arguments.out / "results")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with closing(Bench(arguments.data, results, arguments.out / "peers.log")) as bench:
            failed = run(bench, plan, minutes)
    finally:
        write_whole(arguments.out / "report.md", report(results))
        plot(results, arguments.out / "quality-against-cost.png")
        print(arguments.out / "report.md")
    if failed:
        sys.exit(f"Missing from the report, since they failed: {'; '.join(failed)}")


def run(bench: Bench, plan: dict[str, int], most_minutes: float | None) -> list[str]:
    """Run the stages, and name the steps that failed: one failure must not cost a long run."""
    failed: list[str] = []
    started = time.monotonic()
    for name, questions in plan.items():
        stage, most = STAGES[name]
        for number in range(min(questions, most or questions)):
            minutes = (time.monotonic() - started) / 60
            if most_minutes is not None and minutes >= most_minutes:
                return failed
            step = f"{name}, question {number + 1}"
            print(f"{minutes:5.1f} min  {step}", file=sys.stderr)
            try:
                stage(bench, number)
            except Exception:
                traceback.print_exc()
                failed.append(step)
                bench.close()
    return failed


if __name__ == "__main__":
    main()
