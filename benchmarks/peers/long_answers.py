"""Each claim's scores, for the model's own three sentences over 2,000 tokens of passages."""

import json
import random
import time
from pathlib import Path
from typing import Any
from unittest.mock import patch

import kg_explain
from benchmarks.peers import judging
from benchmarks.peers.ours import Ours
from benchmarks.peers.questions import Question
from benchmarks.peers.results import Row
from graph_store.facts import Fact
from kg_explain.answers.text import sentence_bounds
from kg_explain.generators.template import Template
from kg_explain.traces.trace import parse_trace
from perturb.estimators.claim_influence import tokens_within
from perturb.games.oracle import Reply, Score

PROMPT_TOKENS = 2000
ANSWER_TOKENS = 128
TEMPLATE = Template("Passages:\n{facts}\n\nAnswer in three sentences: {question}")
_LONGEST_PASSAGE = 900


def build_long(data: Path, number: int, ours: Ours) -> Question:
    """A 2Wiki question's own passages, and then others' until the prompt is long enough."""
    lines = (data / "2wiki" / "questions.jsonl").read_text(encoding="utf-8").splitlines()
    rows = [json.loads(line) for line in lines]
    texts = dict.fromkeys(p["text"] for row in rows[number:] for p in row["passages"])
    evidence = [{"text": text} for text in texts if len(text) <= _LONGEST_PASSAGE]
    text = f"{rows[number]['question']} Say what the passages tell of each."
    facts: list[Fact] = []
    for fact in parse_trace({"question": text, "evidence": evidence}).facts:
        if ours.model.count_tokens(TEMPLATE.render(text, facts)) < PROMPT_TOKENS:
            facts.append(fact)
    random.Random(number).shuffle(facts)
    return Question(text, facts, "plain", [], None, [])


def three_sentences(ours: Ours, question: Question) -> Row:
    """The answer that both sides explain.

    The model stops after one sentence, so it is also asked about two of the passages.
    """
    about = (" ".join(fact.text.split()[:4]) for fact in question.facts[:2])
    sentences = []
    for asked in (question.text, *(f"What do the passages say of {words}?" for words in about)):
        written = ours.model.generate([TEMPLATE.render(asked, question.facts)])[0].text
        start, end = next(iter(sentence_bounds(written)))
        sentences.append(written[start:end].rstrip(".") + ".")
    return {"answer": " ".join(sentences)}


def explain_long(ours: Ours, question: Question, answer: str) -> Row:
    """A whole explanation with influence: the claims' tests are in its tokens too."""
    ours.model.forget()
    started = time.perf_counter()
    trace = {"question": question.text, "evidence": question.facts, "answer": answer}
    options = {"template": TEMPLATE.text, "influence": True, "cache": False}
    score, scored = ours.model.score, list[Score]()

    def counted(*request: Any) -> list[Score]:
        scored.extend(found := score(*request))
        return found

    with patch.object(ours.model, "score", counted):
        e = kg_explain.explain(trace=trace, generator=ours.model, **options)
    if any(claim.influence is None for claim in e.claims):
        raise ValueError(f"The claims of {answer!r} got no influence of their own.")
    return {
        "seconds": time.perf_counter() - started,
        "tokens": e.cost.tokens,
        "scoring_tokens": sum(found.tokens for found in scored),
        "calls": e.cost.calls,
        "verdict": e.verdict,
        "spans": [[claim.start, claim.end] for claim in e.claims],
        "scores": [claim.influence for claim in e.claims],
    }


def drops(ours: Ours, question: Question, answer: str, spans: list[list[int]], row: Row) -> Row:
    """For each claim, the fall in its log-probability without its top one and top three facts."""
    found = []
    for span, scores in zip(spans, row["scores"], strict=True):
        subsets = [range(len(question.facts)), *judging.without_top(scores)[:2]]
        prompts = [TEMPLATE.render(question.text, [question.facts[i] for i in s]) for s in subsets]
        scored = ours.model.score(prompts, Reply(answer, ended=False))
        tokens = tokens_within(scored[0].pieces or (), answer, *span)
        full, *left = (sum((s.piece_log_probs or ())[t] for t in tokens) for s in scored)
        found.append([full - value for value in left])
    return {"drops": found}
