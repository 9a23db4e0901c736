"""When two answers make the same main claim, and when an answer gives a known one."""

from kg_explain.answers.checker import Judgement
from kg_explain.answers.query import Query, final_text, list_items
from kg_explain.answers.refusals import refuses
from kg_explain.answers.words import denies, keys, numbers, terms, words

_STATES = 0.5
_CONTRADICTS = 0.9
_LIST_ITEM_WORDS = 4


def same_text(first: str, second: str) -> bool:
    """Whether two answers are equal but for case, articles, punctuation and formatting.

    >>> same_text("**1,000** [2]", "1000."), same_text("-40", "40"), same_text("C++", "C#")
    (True, False, False)
    """
    ours, theirs = final_text(first), final_text(second)
    return keys(ours) == keys(theirs) and (bool(keys(ours)) or ours.strip(".") == theirs.strip("."))


def same_answer(query: Query, first: str, second: str) -> bool:
    """Whether two answers make the same main claim. Doubt is never taken for sameness."""
    if same_text(first, second):
        return True
    polarities = query.polarity(first), query.polarity(second)
    if None not in polarities:
        return polarities[0] == polarities[1]
    ours, theirs = query.bare(first), query.bare(second)
    if ours is not None and theirs is not None:
        return _items(ours) == _items(theirs)
    if ours is not None or theirs is not None:
        return gives(query, second if ours is not None else first, ours or theirs or "", only=True)
    statements = query.main_statement(first), query.main_statement(second)
    if same_text(*statements) or _same_claim(query, *statements):
        return True
    names_something = all(map(query.values, statements))
    return not names_something and refuses(query, first) and refuses(query, second)


def gives(query: Query, answer: str, value: str, *, only: bool = False) -> bool:
    """Whether the answer's main claim is that `value` answers the question.

    With `only`, the value must also be all of it, and not one item of a longer list.
    """
    statement, polarity = query.main_statement(answer), query.polarity(value)
    if polarity is not None and query.polarity(answer) is not None:
        return polarity == query.polarity(answer)
    if polarity is None and not _holds(statement, value):
        return False
    if only and not _listed_with(statement, value) <= _items(value):
        return False
    focus = query.focus(statement)
    if focus is not None and _items(focus) == _items(value) and not denies(statement):
        judged = query.checker.judge(statement, query.answered(value))
        return judged is not None and judged.contradicts < _CONTRADICTS
    judged = query.checker.judge(statement, query.answered(value))
    return judged is not None and judged.states >= _STATES


def _same_claim(query: Query, first: str, second: str) -> bool:
    if not _share_a_value(query, first, second):
        return False
    ours, theirs = query.focus(first), query.focus(second)
    shared = " ".join(sorted((terms(first) & terms(second)) - query.asked))
    if _listed_with(first, ours or shared) != _listed_with(second, theirs or shared):
        return False
    both = query.checker.judge_all([(first, second), (second, first)])
    judged = [judgement for judgement in both if judgement is not None]
    if len(judged) < 2:
        return False
    if ours is None or theirs is None:
        return _entail(judged)
    if not (_holds(second, ours) and _holds(first, theirs)):
        return False
    return denies(first) == denies(second) and min(j.contradicts for j in judged) < _CONTRADICTS


def _entail(judged: list[Judgement]) -> bool:
    return max(j.states for j in judged) >= _STATES and max(j.contradicts for j in judged) < 0.5


def _share_a_value(query: Query, first: str, second: str) -> bool:
    """False where both give names or numbers, and none of them in common."""
    ours, theirs = query.values(first), query.values(second)
    if not ours and not theirs:
        return True
    return any(_holds(second, v) for v in ours) or any(_holds(first, v) for v in theirs)


def _holds(statement: str, value: str) -> bool:
    """Whether a sentence has the value's words; of a long name, its last word will do."""
    held, wanted = terms(statement), terms(value) or set(keys(value))
    if numbers(value) or len(list_items(value)) > 1:
        return wanted <= held
    last = words(value)[-1]
    return wanted <= held | set(keys(statement)) or (last.capital and last.term in held)


def _items(text: str) -> set[tuple[str, ...]]:
    items = list_items(text) if " and " in text or text.count(",") > 1 else [text]
    return {tuple(keys(item)) for item in items}


def _listed_with(statement: str, value: str) -> set[tuple[str, ...]]:
    """The later items of the list in which a sentence gives the value, less the value itself."""
    items = list_items(statement) if " and " in statement else []
    at = next((at for at, item in enumerate(items) if terms(item) & terms(value)), None)
    if at is None:
        return set()
    rest = items[at + 1 :]
    short = [item for item in rest if len(words(item)) <= _LIST_ITEM_WORDS]
    return {tuple(keys(item)) for item in short} if short == rest else set()
