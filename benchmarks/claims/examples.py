"""What labelled examples gain a chat checker, on RAGTruth's records.

python -m benchmarks.claims.examples DATA --checker-url URL [--limit N]

The examples come from the half that was tuned on, and the scored answers from the other half, so
no record is in both. A sentence is false if people marked any span in it.
"""

import argparse
import json
import random
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import kg_explain
from kg_explain.answers.text import sentence_bounds


def labelled(source: dict[str, Any], response: dict[str, Any]) -> dict[str, Any]:
    text, spans = response["response"], response["labels"]
    labels = [
        {
            "words": text[start:end],
            "start": start,
            "label": not any(span["start"] < end and start < span["end"] for span in spans),
        }
        for start, end in sentence_bounds(text)
    ]
    question = f"Write an overview of {source['name']}."
    return {
        "question": question,
        "evidence": [json.dumps(source)],
        "answer": text,
        "labels": labels,
    }


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--checker")
    parser.add_argument("--checker-url", required=True)
    parser.add_argument("--limit", type=int, default=24)
    given = parser.parse_args()
    text = (given.data / "answers/ragtruth/data2txt.jsonl").read_text(encoding="utf-8")
    rows = [json.loads(line) for line in text.split("\n") if line]
    shown, scored = (
        [labelled(row["source"], response) for row in half for response in row["responses"]]
        for half in (rows[::2], rows[1::2])
    )
    # One answer for each record, so that the three examples are of three records.
    shown = list({a["question"]: a for a in random.Random(0).sample(shown, len(shown))}.values())
    scored = random.Random(0).sample(scored, given.limit)
    with TemporaryDirectory() as folder:
        for name, answers in (("shown", shown), ("scored", scored)):
            Path(folder, f"{name}.json").write_text(json.dumps(answers))
        for title, labels in (("no examples", None), ("examples", Path(folder, "shown.json"))):
            options = {"checker": given.checker, "checker_url": given.checker_url, "cache": False}
            found = kg_explain.calibrate(Path(folder, "scored.json"), labels=labels, **options)
            names = ("false_passed", "true_flagged", "undecided", "agreement")
            counts = (f"{name} {found[name]['count']} of {found[name]['n']}" for name in names)
            print(f"{title}: {', '.join(counts)}; {found['checker_tokens']:,} tokens")


if __name__ == "__main__":
    main()
