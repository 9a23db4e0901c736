"""The usual measures of how many words an answer shares with the gold answers."""

from collections.abc import Sequence

from kg_explain.answers.blocks import final_text
from kg_explain.answers.reader import same_text
from perturb.games.overlap import answer_words, token_f1


def overlaps(answer: str, gold: Sequence[str]) -> dict[str, float]:
    """Exact match, token F1 and ROUGE-L, each against its best gold answer."""
    answer = final_text(answer)
    measures = {"exact_match": same_text, "token_f1": token_f1, "rouge_l": rouge_l}
    return {
        name: max(float(measure(answer, text)) for text in gold)
        for name, measure in measures.items()
        if gold
    }


def rouge_l(first: str, second: str) -> float:
    """F1 of the longest common subsequence of words."""
    ours, theirs = answer_words(first), answer_words(second)
    lengths = [0] * (len(theirs) + 1)
    for word in ours:
        above = lengths.copy()
        for at, other in enumerate(theirs):
            lengths[at + 1] = above[at] + 1 if word == other else max(lengths[at], above[at + 1])
    return 2 * lengths[-1] / (len(ours) + len(theirs)) if ours or theirs else 1.0
