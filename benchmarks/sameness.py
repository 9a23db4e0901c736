"""How well each kind of sameness tells a changed answer of a chat model from a reworded one.

python -m benchmarks.sameness [--kinds auto text entities embedding judge] [--passages]
python -m benchmarks.sameness --collect FILE

The pairs in sameness_pairs.jsonl are real ablations on the demo graph: the answer from all the
facts beside the answer from some. `--collect` makes them again, without their labels. The labels
are model-labelled, by one rule: do both replies give the same answer to the question asked?
Only the pairs marked "tuning" were looked at while the default was written.
"""

import argparse
import json
import random
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from graph_store.phrasing import phrase
from kg_explain.demo import graph_path
from kg_explain.pipeline.explainer import Explainer
from kg_explain.pipeline.preparing import prepare_trace
from kg_explain.settings import Settings
from kg_explain.traces.trace import parse_trace

MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
PAIRS = Path(__file__).with_name("sameness_pairs.jsonl")
KINDS = ["auto", "text", "entities", "embedding", "judge"]
CHATTY = "Use these facts.\n{facts}\n\n{question} Answer in a full sentence, and say why."
PLAIN = "Context:\n{facts}\n\nQuestion: {question}"
DECOYS = 4
# Each question, with the subject and predicate of the facts that answer it.
QUESTIONS = {
    "Where was the director of Eraserhead born?": "Eraserhead director;David Lynch place of birth",
    "Where was the director of Alien born?": "Alien director;Ridley Scott place of birth",
    "Who composed the music for Vertigo?": "Vertigo composer",
    "Who is the lead actor of The Third Man?": "The Third Man lead actor",
    "When was the author of Emma born?": "Emma author;Jane Austen year of birth",
    "In which year was Blue Velvet released?": "Blue Velvet release year",
    "Who discovered radium?": "radium discovered by",
    "What is the capital of Turkey?": "Turkey capital",
    "Was the director of Jaws born in Boston?": "Jaws director;Steven Spielberg place of birth",
    "Did Ridley Scott direct Blade Runner?": "Blade Runner director",
    "Which came out first, Psycho or Jaws?": "Psycho release year;Jaws release year",
    "Who is older, Jack Nance or John Hurt?": "Jack Nance year of birth;John Hurt year of birth",
    "Which river flows through Kafka's birthplace?": "Franz Kafka place of birth;Prague river",
    "In which country was Albert Einstein born?": "Albert Einstein place of birth;Ulm country",
    "Who was the mother of Frankenstein's author?": "Frankenstein author;Mary Shelley mother",
    "Who is the spouse of Psycho's director?": "Psycho director;Alfred Hitchcock spouse",
    "Where is Roman Holiday set?": "Roman Holiday setting",
    "Who was Ada Lovelace's colleague?": "Ada Lovelace colleague",
}


def collect() -> Iterator[dict[str, Any]]:
    """Distinct pairs of answers that differ as text."""
    rows = graph_path().read_text(encoding="utf-8").splitlines()[1:]
    triples = [row.split("\t")[:3] for row in rows]
    explainer, chance = Explainer(Settings(model=MODEL, max_new_tokens=48)), random.Random(0)
    for number, (question, keys) in enumerate(QUESTIONS.items()):
        chain = [t for t in triples if f"{t[0]} {t[1]}" in keys.split(";")]
        near = [t for t in triples if t not in chain and any({*t[:2]} & {*c} for c in chain)]
        evidence = [*chain, *chance.sample(near, min(DECOYS, len(near)))]
        chance.shuffle(evidence)
        template = CHATTY if number % 4 in (0, 3) else PLAIN
        trace = parse_trace({"question": question, "evidence": evidence})
        prepared = prepare_trace(explainer.changed(template=template), trace)
        facts = list(prepared.facts)
        needed = [fact for fact, t in zip(facts, evidence, strict=True) if t in chain]
        contexts = [facts, needed, [], *([f for f in facts if f != gone] for gone in needed)]
        contexts += [[f for f in facts if chance.random() < 0.6] for _ in range(2)]
        first, *others = (reply.text for reply in prepared.oracle.generate(contexts))
        for second in dict.fromkeys(others):
            if second != first:
                part = "held out" if number % 2 else "tuning"
                pair = {"first": first, "second": second, "part": part}
                yield {"question": question, "evidence": evidence, **pair}


def compare(kinds: list[str], passages: bool) -> None:
    """Print, for each kind, the rewordings called a change and the changes that were missed."""
    pairs = [json.loads(line) for line in PAIRS.read_text(encoding="utf-8").splitlines()]
    for pair in pairs if passages else ():
        pair["evidence"] = [phrase(*triple) for triple in pair["evidence"]]
    explainer = Explainer(Settings(model=MODEL, max_new_tokens=4))
    unloaded = Explainer(Settings(), generator=lambda question, facts: "")
    for kind in kinds:
        chosen = (explainer if kind == "judge" else unloaded).changed(same=kind)
        counts: Counter[tuple[str, bool, bool]] = Counter()
        for pair in pairs:
            called = chosen.prepare_trace(parse_trace(pair)).same(pair["first"], pair["second"])
            counts[pair["part"], pair["same"], called] += 1
        for part in ("tuning", "held out"):
            false, missed = counts[part, True, False], counts[part, False, True]
            same, changed = false + counts[part, True, True], missed + counts[part, False, False]
            print(
                f"{kind:10}{part:10}right {same + changed - false - missed}/{same + changed}   "
                f"false changes {false}/{same}   missed changes {missed}/{changed}"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
    parser.add_argument("--passages", action="store_true", help="give the facts as plain text")
    parser.add_argument("--collect", type=Path, metavar="FILE")
    arguments = parser.parse_args()
    if arguments.collect is None:
        compare(arguments.kinds, arguments.passages)
        return
    with arguments.collect.open("w", encoding="utf-8", buffering=1) as file:
        file.writelines(json.dumps(pair, ensure_ascii=False) + "\n" for pair in collect())


if __name__ == "__main__":
    main()
