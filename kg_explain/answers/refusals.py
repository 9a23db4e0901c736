"""Sentences that make no claim: refusals, offers and pleasantries."""

from collections.abc import Iterable

from kg_explain.answers.query import Query, final_text
from kg_explain.answers.words import keys, words

_NON_ANSWERS = {
    tuple(keys(text))
    for text in ("unknown", "unanswerable", "none", "n/a", "I don't know", "I do not know")
}
"""Whole answers, so that the commonest need no model. Any other wording goes to the checker."""
_REFUSING = (
    "The text does not give the requested information.",
    "The speaker is unable to answer the question.",
    "The information is not available.",
    "It is not known.",
)
# A refusal entails the first, or several in part. A claim of something missing seldom does both.
_FIRST_ALONE, _ALL_TOGETHER = 0.75, 1.05
_OFFERING = "The speaker is offering help."
_OFFER, _OFFER_IN_FIRST_PERSON = 0.8, 0.35
_OFFERING_MORE, _OFFER_OF_MORE = "The speaker is offering to do more.", 0.8
_EXCLAMATION_WORDS = 3


def refuses(query: Query, answer: str) -> bool:
    """Whether the answer is empty, or says that it cannot answer and then does not."""
    text = final_text(answer)
    if not words(text):
        return not text.strip(" .?!-…\"'")
    if tuple(keys(text)) in _NON_ANSWERS:
        return not query.is_label(text)
    if query.bare(answer) is not None and (query.rules_only or query.is_label(text)):
        return False
    return is_refusal(query, query.main_statement(answer)) and query.polarity(answer) is None


def is_refusal(query: Query, statement: str) -> bool:
    """Whether one sentence only says that something is not known."""
    if query.polarity(statement) is not None or _tells_something(query, statement):
        return False
    judged = query.checker.judge_all([(statement, claim) for claim in _REFUSING])
    likely = [judgement.states if judgement else 0.0 for judgement in judged]
    return likely[0] >= _FIRST_ALONE or sum(likely) >= _ALL_TOGETHER


def is_pleasantry(query: Query, statement: str) -> bool:
    """Whether an answer's first or last sentence is a greeting or an offer of more help."""
    if query.polarity(statement) is not None or _tells_something(query, statement):
        return False
    if statement.endswith("!") and len(words(statement)) <= _EXCLAMATION_WORDS:
        return True
    if statement.startswith(("Here ", "Here'", "Here’", "Below ")) and not query.values(statement):
        return True
    is_personal = _is_personal(statement)
    wanted = query.index.terms_of(statement)
    if not is_personal and query.index.coverage(wanted, query.index.ranked(wanted)[:1]) >= 0.5:
        return False
    judged = query.checker.judge(statement, _OFFERING)
    return bool(judged and judged.states >= (_OFFER_IN_FIRST_PERSON if is_personal else _OFFER))


def offers_more(query: Query, statement: str, earlier: Iterable[str]) -> bool:
    """Whether it follows the answer proper with an offer, which may name what it would look up."""
    if not _is_personal(statement) or all(map(_is_personal, earlier)):
        return False
    judged = query.checker.judge(statement, _OFFERING_MORE)
    return bool(judged and judged.states >= _OFFER_OF_MORE)


def _is_personal(statement: str) -> bool:
    return any(word.key in ("i", "me", "my") for word in words(statement))


def _tells_something(query: Query, statement: str) -> bool:
    """Whether it gives a new name or number, as in "I am not sure, but it may be Missoula"."""
    values = query.values(statement)
    said_after = statement.partition(" but ")[2]
    return any(
        (not query.is_name(v) and not statement.startswith(v)) or v in said_after for v in values
    )
