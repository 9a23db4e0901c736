"""How long a user waits for the demo's question, beside a bare script with the same models.

python -m benchmarks.waiting [script] [quick] [standard] [repeat] [loop]

Each row is a new process, timed from start to exit. The models must be downloaded already. On a
busy machine, compare the processor's times (user and system, over all threads).
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from kg_explain.demo import QUESTIONS, graph_path
from kg_explain.settings import DEFAULT_ENCODER, DEFAULT_MODEL

QUESTION, GRAPH = QUESTIONS[0].question, str(graph_path())
SCRIPT = f"""
import csv
from sentence_transformers import SentenceTransformer
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

with open({GRAPH!r}, encoding="utf-8") as file:
    facts = [" ".join(row[:3]) + "." for row in csv.reader(file, delimiter="\\t")][1:]
encoder = SentenceTransformer({DEFAULT_ENCODER!r}, local_files_only=True)
cosines = encoder.similarity(encoder.encode({QUESTION!r}), encoder.encode(facts))[0]
context = "\\n".join(facts[i] for i in cosines.topk(20).indices)
tokenizer = AutoTokenizer.from_pretrained({DEFAULT_MODEL!r}, local_files_only=True)
model = AutoModelForSeq2SeqLM.from_pretrained({DEFAULT_MODEL!r}, local_files_only=True)
prompt = tokenizer(context + "\\n" + {QUESTION!r}, return_tensors="pt")
print("A ", tokenizer.decode(model.generate(**prompt, max_new_tokens=32)[0]))
"""
LOOP = f"""
import time
import kg_explain

for question in {[other.question for other in QUESTIONS]!r}:
    wall, processor = time.perf_counter(), time.process_time()
    kg_explain.explain(question, graph={GRAPH!r}, depth="quick", cache=False)
    wall, processor = time.perf_counter() - wall, time.process_time() - processor
    print(f"in the loop: {{wall:.1f}} s, {{processor:.1f}} s of the processor: {{question}}")
"""
_EXPLAIN = ["-m", "kg_explain", "explain", QUESTION, "--graph", GRAPH]
ROWS = {
    "script": ["-c", SCRIPT],
    "quick": [*_EXPLAIN, "--depth", "quick"],
    "standard": _EXPLAIN,
    "repeat": _EXPLAIN,
    "loop": ["-c", LOOP],
}
"""`repeat` finds the cache that `standard` left. The others start with an empty one."""


def timed(arguments: list[str], cache: Path) -> tuple[float, float, float]:
    """The seconds until an answer is printed, until exit, and of the processor."""
    environment = {**os.environ, "KG_EXPLAIN_CACHE": str(cache), "PYTHONUNBUFFERED": "1"}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    started, used, answered = time.perf_counter(), _processor_seconds(), float("nan")
    command = [sys.executable, *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        for line in process.stdout or ():
            if line.startswith("A  "):
                answered = time.perf_counter() - started
            elif line.startswith(("in the loop", "Cost")):
                print(f"    {line}", end="")
    if process.returncode:
        sys.exit(f"A run ended with status {process.returncode}.")
    return answered, time.perf_counter() - started, _processor_seconds() - used


def _processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help=f"any of {', '.join(ROWS)}; by default all")
    rows = parser.parse_args().rows or list(ROWS)
    if unknown := set(rows) - ROWS.keys():
        parser.error(f"there is no row {unknown.pop()!r}")
    if "repeat" in rows and "standard" not in rows:
        parser.error("repeat needs standard")
    times = {}
    with tempfile.TemporaryDirectory() as folder:
        for row in (row for row in ROWS if row in rows):
            cache = Path(folder) / ("standard" if row == "repeat" else row)
            answered, wall, processor = times[row] = timed(ROWS[row], cache)
            line = f"{row:9}exit {wall:5.1f} s, processor {processor:5.1f} s"
            line += "" if row == "loop" else f", answer at {answered:5.1f} s"
            base = {"quick": "script", "standard": "script", "repeat": "standard"}.get(row)
            if base in times:
                line += (
                    f"; {wall / times[base][1]:.2f} and {processor / times[base][2]:.2f} of {base}"
                )
            print(line, flush=True)


if __name__ == "__main__":
    main()
