"""An answer against the gold answers."""

from collections.abc import Sequence

from kg_explain.answers.equivalence import gives, same_text
from kg_explain.answers.query import Query, final_text
from kg_explain.answers.words import are_variants, denies, numbers, terms
from perturb.games.overlap import answer_words, token_f1

_GOLD_TRIED = 3
_CONSISTENT = 0.1


def overlaps(answer: str, gold: Sequence[str]) -> dict[str, float]:
    """Exact match, token F1 and ROUGE-L, each against its best gold answer."""
    answer = final_text(answer)
    measures = {"exact_match": same_text, "token_f1": token_f1, "rouge_l": rouge_l}
    return {
        name: max(float(measure(answer, text)) for text in gold)
        for name, measure in measures.items()
        if gold
    }


def is_correct(query: Query, answer: str, gold: Sequence[str]) -> bool:
    """Whether the answer's main claim gives one of the gold answers."""
    if any(same_text(answer, text) for text in gold):
        return True
    held, bare = terms(query.opening(answer)) - query.asked, query.bare(answer)
    closest = sorted(gold, key=lambda text: -len(terms(text) & held) / max(len(terms(text)), 1))
    if any(gives(query, answer, text) for text in closest[:_GOLD_TRIED]):
        return True
    # The gold may be worded otherwise, though never with another number, sign or negation.
    said = query.main_statement(answer) if bare is None else query.answered(bare)
    for text in closest[:1]:
        lacking = terms(text) - held - query.asked
        is_close = any(are_variants(ours, theirs) for ours in held for theirs in terms(text))
        if lacking and is_close and not lacking & numbers(text) and not denies(said):
            judged = query.checker.judge(said, query.answered(text))
            return judged is not None and judged.contradicts < _CONSISTENT
    return False


def rouge_l(first: str, second: str) -> float:
    """F1 of the longest common subsequence of words."""
    ours, theirs = answer_words(first), answer_words(second)
    lengths = [0] * (len(theirs) + 1)
    for word in ours:
        above = lengths.copy()
        for at, other in enumerate(theirs):
            lengths[at + 1] = above[at] + 1 if word == other else max(lengths[at], above[at + 1])
    return 2 * lengths[-1] / (len(ours) + len(theirs)) if ours or theirs else 1.0
