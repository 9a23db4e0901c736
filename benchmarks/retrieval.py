"""What the built-in retriever finds, how fast, and how often the default model then answers right.

python -m benchmarks.retrieval DATA [--sets NAME ...] [--first N]
python -m benchmarks.retrieval DATA --answers 40 [--model NAME]

DATA holds the folders pathquestion and metaqa. A question is found when its whole gold path
is among the facts, or, where the file has no paths, one of its answers is. The weights were tuned
on the first 100 questions of each file, so the rest are also counted on their own, and `--answers`
samples from those alone.
"""

import argparse
import json
import random
import statistics
import time
from functools import cache
from pathlib import Path
from typing import Any

from graph_store.errors import InputError
from graph_store.names import fold
from graph_store.opening import open_graph
from graph_store.store import Store
from kg_explain.pipeline.explainer import Explainer
from kg_explain.pipeline.preparing import prepare_question
from kg_explain.retrieval.result import Retrieval
from kg_explain.settings import DEFAULT_ENCODER, DEFAULT_MODEL, Settings

TUNED_ON = 100
SETS = {
    "pathquestion-2hop": ("pathquestion/kb-2hop.tsv", "pathquestion/questions-2hop.jsonl"),
    "pathquestion-3hop": ("pathquestion/kb-3hop.tsv", "pathquestion/questions-3hop.jsonl"),
    "metaqa-1hop": ("metaqa/kb.txt", "metaqa/questions-1hop.jsonl"),
    "metaqa-2hop": ("metaqa/kb.txt", "metaqa/questions-2hop.jsonl"),
    "metaqa-3hop": ("metaqa/kb.txt", "metaqa/questions-3hop.jsonl"),
}
Question = dict[str, Any]


def is_found(question: Question, retrieval: Retrieval) -> bool:
    triples = {(fact.subject, fact.predicate, fact.object) for fact in retrieval.facts}
    if "gold_facts" in question:
        return triples.issuperset(map(tuple, question["gold_facts"]))
    return any(answer in (s, o) for s, _, o in triples for answer in question["answers"])


def measure_retrieval(explainer: Explainer, questions: list[Question]) -> str:
    found, seconds = [], []
    for question in questions:
        started = time.perf_counter()
        try:
            found.append(
                is_found(question, explainer.graph_retriever().retrieve(question["question"]))
            )
        except InputError:
            found.append(False)
        seconds.append(time.perf_counter() - started)
    held_out = found[TUNED_ON:]
    return (
        f"found {sum(found)}/{len(found)}, held out {sum(held_out)}/{len(held_out)}; seconds: "
        f"median {statistics.median(seconds):.3f}, slowest {max(seconds):.3f}"
    )


def measure_answers(explainer: Explainer, questions: list[Question], count: int) -> str:
    right = tokens = 0
    for question in random.Random(0).sample(questions[TUNED_ON:], count):
        try:
            prepared = prepare_question(explainer, question["question"])
        except InputError:
            continue
        (reply,) = prepared.oracle.generate([prepared.facts])
        right += fold(reply.text) in {fold(answer) for answer in question["answers"]}
        tokens += reply.tokens
    return f"exact match {right}/{count}, {tokens // count} tokens a question"


@cache
def graph_at(path: Path) -> Store:
    return open_graph(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--first", type=int, help="use only so many questions of each file")
    parser.add_argument("--answers", type=int, help="answer so many questions of each file")
    parser.add_argument("--encoder", default=DEFAULT_ENCODER)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    options = parser.parse_args()
    explainer = Explainer(Settings(encoder=options.encoder, model=options.model, cache=False))
    explainer.encoder().embed_queries(["Load the encoder before any timing."])
    for name in options.sets:
        graph, file = SETS[name]
        explainer.store = graph_at(options.data / graph)
        lines = (options.data / file).read_text(encoding="utf-8").splitlines()
        questions = [json.loads(line) for line in lines[: options.first]]
        if options.answers:
            print(f"{name}: {measure_answers(explainer, questions, options.answers)}", flush=True)
        else:
            print(f"{name}: {measure_retrieval(explainer, questions)}", flush=True)


if __name__ == "__main__":
    main()
