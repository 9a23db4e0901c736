"""Whether questions as people ask them find their evidence in LightRAG's and GraphRAG's samples.

python -m benchmarks.natural_questions DATA [--tuning] [--file QUESTIONS]

The questions are model-labelled. Each pattern in `needs` must match the text of a retrieved fact.
A question with no `needs` has no answer in its graph, and the retrieval must say so. Only the half
that was set aside is counted, or with `--tuning` only the other half.
"""

import argparse
import json
import re
from pathlib import Path

from benchmarks.retrieval import Question, graph_at
from kg_explain.retrieval.encoder import Encoder
from kg_explain.retrieval.result import Retrieval
from kg_explain.retrieval.retriever import GraphRetriever

QUESTIONS = Path(__file__).with_suffix(".jsonl")


def has_evidence(question: Question, retrieval: Retrieval) -> bool:
    return all(
        any(re.search(need, fact.text, re.IGNORECASE) for fact in retrieval.facts)
        for need in question["needs"]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--file", type=Path, default=QUESTIONS)
    parser.add_argument("--top-k", type=int, default=20)
    options = parser.parse_args()
    encoder = Encoder()
    found, doubted, flagged = [], [], []
    for question in map(json.loads, options.file.read_text(encoding="utf-8").splitlines()):
        if question["set_aside"] == options.tuning:
            continue
        store = graph_at(options.data / question["graph"])
        retrieval = GraphRetriever(store, encoder, options.top_k).retrieve(question["question"])
        if question["needs"]:
            found.append(has_evidence(question, retrieval))
            doubted.append(retrieval.weak)
            faults = ["missed"] * (not found[-1]) + ["doubted"] * retrieval.weak
        else:
            flagged.append(retrieval.weak)
            faults = ["not flagged"] * (not retrieval.weak)
        if faults:
            print(f"  {', '.join(faults)}: {question['question']}")
    print(f"evidence found for {sum(found)}/{len(found)}, of which {sum(doubted)} called weak")
    print(f"questions with no answer called weak: {sum(flagged)}/{len(flagged)}")


if __name__ == "__main__":
    main()
