"""Answers that the user labelled, as a chat checker is shown them."""

from collections.abc import Sequence

from graph_store.facts import Fact
from kg_explain.answers.checkers.chat.prompt import shown_text
from kg_explain.answers.labels import Labelled, Labels, evidence_key
from kg_explain.answers.text import roots

_SHOWN, _LABELS_SHOWN = 3, 12
_ROOM = 5000
"""In characters, for the evidence of one example."""


def examples_for(labels: Labels, question: str, evidence: Sequence[Fact]) -> str:
    """The labelled answers that are nearest to this question and evidence."""
    own = evidence_key(evidence)
    nearest = labels.nearest(question, evidence, _SHOWN)
    return "\n\n".join(_example(answer, answer.evidence_key == own) for answer in nearest)


def _example(answer: Labelled, has_same_evidence: bool) -> str:
    # The false ones teach the most, so they are never the ones left out.
    labels = sorted(answer.labels, key=lambda label: label.is_true)[:_LABELS_SHOWN]
    lines = [
        f"Question: {answer.trace.question}",
        "Evidence: the same as below." if has_same_evidence else _evidence(answer),
        *(
            f"{'Supported' if label.is_true else 'Not supported'}: {label.words}"
            for label in sorted(labels, key=lambda label: label.start)
        ),
    ]
    return "\n".join(" ".join(line.split()) for line in lines)


def _evidence(answer: Labelled) -> str:
    said = roots(" ".join(label.words for label in answer.labels))
    texts = sorted(map(shown_text, answer.trace.facts), key=lambda text: -len(roots(text) & said))
    whole = " | ".join(texts)
    return f"Evidence: {whole}" if len(whole) <= _ROOM else f"Evidence (a part): {whole[:_ROOM]}"
