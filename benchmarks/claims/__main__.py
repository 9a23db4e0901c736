"""python -m benchmarks.claims DATA [--only NAME ...] [--limit N] [--tuning]
    [--checker NAME] [--checker-url URL]

Reports on the halves that were set aside before tuning, unless --tuning is given.
"""

import argparse
import time
from functools import partial
from pathlib import Path

from benchmarks.claims import evouna, scripted
from benchmarks.claims.labelled import LabelledBenchmark
from benchmarks.claims.reading import ReadingBenchmark


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+")
    parser.add_argument("--limit", type=int, default=64, help="answers from each data set")
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--checker")
    parser.add_argument("--checker-url")
    parser.add_argument("--cache", action="store_true", help="reuse the checker's judgements")
    given = parser.parse_args()
    part, limit = int(not given.tuning), given.limit
    options = {"checker": given.checker, "checker_url": given.checker_url, "cache": given.cache}
    reading = ReadingBenchmark(given.data, part, limit, options)
    labelled = LabelledBenchmark(given.data, part, limit, options)
    benchmarks = {
        "graph-answers": labelled.graph_answers,
        "own-answers": labelled.own_answers,
        **{
            name: partial(labelled.sentences, name)
            for name in ("tabfact", "basketball", "infotabs", "memerag")
        },
        "metaqa": labelled.metaqa,
        "speed": lambda: scripted.reading_speed(part),
        "webnlg": reading.webnlg,
        "quintd": reading.quintd,
        "essays": reading.essays,
        "ragtruth-qa": reading.ragtruth_qa,
        "ragtruth-records": reading.ragtruth_records,
        "writer": lambda: scripted.verdicts(part, max(limit // 12, 1), given.cache),
        "analyst": lambda: scripted.needs(part, max(limit // 6, 1), given.cache),
        "sameness": lambda: evouna.sameness(given.data, part, limit, options),
        "correctness": lambda: evouna.correctness(given.data, part, limit, options),
    }
    for name in given.only or benchmarks:
        started = time.process_time()
        lines = list(benchmarks[name]())
        print(
            f"{name} ({time.process_time() - started:.0f} processor s)",
            *lines,
            sep="\n  ",
            flush=True,
        )


if __name__ == "__main__":
    main()
