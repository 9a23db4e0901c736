"""An answer against the gold answers."""

from collections.abc import Sequence

from graph_store.names import mentions
from kg_explain.answers.citations import without_citations
from kg_explain.document.explanation import Explanation
from perturb.sameness import answer_words, same_text, token_f1


def overlaps(answer: str, gold: Sequence[str]) -> dict[str, float]:
    """Exact match, token F1 and ROUGE-L, each against its best gold answer."""
    answer = without_citations(answer)
    measures = {"exact_match": same_text, "token_f1": token_f1, "rouge_l": rouge_l}
    return {
        name: max(float(measure(answer, text)) for text in gold)
        for name, measure in measures.items()
        if gold
    }


def is_correct(explanation: Explanation, gold: Sequence[str]) -> bool:
    """Whether the answer is a gold answer, or a sentence that names one."""
    answer = without_citations(explanation.answer)
    if any(same_text(answer, text) for text in gold):
        return True
    labels = [node.label for node in (*explanation.answer_entities, *explanation.question_entities)]

    def named(text: str) -> bool:
        # "York" is not named by "New York", nor is a choice by a sentence that repeats both.
        longer = (x for x in labels if mentions(x, text) and not same_text(x, text))
        hidden = any(mentions(answer, x) for x in longer) and not any(
            same_text(x, text) for x in labels
        )
        return mentions(answer, text) and not hidden and not _repeats_choices(explanation, text)

    return explanation.verdict != "abstained" and any(map(named, gold))


def rouge_l(first: str, second: str) -> float:
    """F1 of the longest common subsequence of words."""
    ours, theirs = answer_words(first), answer_words(second)
    lengths = [0] * (len(theirs) + 1)
    for word in ours:
        above = lengths.copy()
        for at, other in enumerate(theirs):
            lengths[at + 1] = above[at] + 1 if word == other else max(lengths[at], above[at + 1])
    return 2 * lengths[-1] / (len(ours) + len(theirs)) if ours or theirs else 1.0


def _repeats_choices(explanation: Explanation, gold: str) -> bool:
    others = (n.label for n in explanation.question_entities if not mentions(n.label, gold))
    return mentions(explanation.question, gold) and any(
        mentions(explanation.answer, label) for label in others
    )
