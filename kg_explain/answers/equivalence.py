"""When two answers make the same main claim, and when an answer gives a known one."""

import re
from collections.abc import Iterator

from graph_store.stop_words import ARTICLES, FUNCTION_WORDS
from kg_explain.answers.checker import Judgement
from kg_explain.answers.query import Query, final_text, list_items
from kg_explain.answers.refusals import refuses
from kg_explain.answers.words import content, denies, keys, numbers, terms, words

_STATES = 0.5
_CONTRADICTS = 0.9
_NO_ITEM = FUNCTION_WORDS - ARTICLES
_ITEM = r"(?:[^\s,;]+ ){0,2}?[^\s,;]+"
_LIST = re.compile(rf"[^\s,;]+(?:, {_ITEM})*,? and {_ITEM}(?=[,;.]|$| [a-z])")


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
        are_nodes = query.is_label(ours) and query.is_label(theirs)
        return _items(ours) == _items(theirs) or (not are_nodes and _one_is_plural(ours, theirs))
    if ours is not None or theirs is not None:
        sentence, value = (second, ours) if theirs is None else (first, theirs)
        is_whole = not _lists_more(query, query.main_statement(sentence), value or "")
        return is_whole and (
            gives(query, sentence, value or "") or _gives_later(query, sentence, value or "")
        )
    statements = query.main_statement(first), query.main_statement(second)
    if same_text(*statements) or _same_claim(query, *statements):
        return True
    for statement, other in ((statements[0], second), (statements[1], first)):
        values = [] if denies(statement) else query.candidates(statement)
        if len(values) == 1 and _gives_later(query, other, values[0]):
            return True
    names_something = all(map(query.values, statements))
    return not names_something and refuses(query, first) and refuses(query, second)


def gives(query: Query, answer: str, value: str) -> bool:
    """Whether the answer's main claim is that `value` answers the question."""
    statement, claim = query.main_statement(answer), query.answered(value)
    if query.polarity(value) is not None:
        if query.polarity(answer) is not None:
            return query.polarity(value) == query.polarity(answer)
        return not query.rules_only and _states(query.checker.judge(statement, claim))
    if not _holds(query, statement, value):
        # The opening may take two sentences to come to the point. A later aside does not count.
        opening = query.opening(answer)
        is_given = _holds(query, opening, value) and _states(query.checker.judge(opening, claim))
        return is_given and not _answers_otherwise(query, statement, claim)
    if query.is_on_the_way(value, statement) or _is_part_of_a_name(query, statement, value):
        return False
    judged = query.checker.judge(statement, claim)
    if judged is None or (denies(statement) and not denies(claim)):
        return _states(judged)
    # Details that the question gets wrong make the checker see a contradiction too.
    is_point = len(query.values(statement)) > 1 and _holds(
        query, query.focus(statement) or "", value
    )
    return is_point or judged.contradicts < _CONTRADICTS


def _gives_later(query: Query, answer: str, value: str) -> bool:
    """Whether an answer that opens with background goes on to say that the value is the answer."""
    statements = [query.index.likeliest(claim.statements) for claim in query.claims(answer)]
    main = query.main_statement(answer)
    if len(statements) < 2 or _holds(query, main, value):
        return False
    later = next((s for s in statements if _holds(query, s, value)), None)
    if later is None or denies(later) or _lists_more(query, later, value):
        return False
    return _states(query.checker.judge(f"{main} {later}", query.answered(value)))


def _one_is_plural(first: str, second: str) -> bool:
    one, many = sorted((" ".join(keys(first)), " ".join(keys(second))), key=len)
    is_word = len(one) > 3 and one[-1].isalpha()
    return is_word and many in (f"{one}s", f"{one}es", f"{one.removesuffix('y')}ies")


def _answers_otherwise(query: Query, statement: str, claim: str) -> bool:
    """Whether a sentence speaks to what is asked, with a value that rules the claim out."""
    if not query.candidates(statement) or not query.last_relation <= terms(statement):
        return False
    judged = query.checker.judge(statement, claim)
    return judged is not None and judged.contradicts >= _CONTRADICTS


def _same_claim(query: Query, first: str, second: str) -> bool:
    ours, theirs = query.candidates(first), query.candidates(second)
    sides = ((ours, first, second), (theirs, second, first))
    shared = [v for values, _, other in sides for v in values if _holds(query, other, v)]
    # A name that opens a sentence shows as one only where the other sentence has it too.
    opens_with_it = (second if ours else first).startswith(tuple(shared))
    is_one_sided = bool(ours) != bool(theirs) and not opens_with_it
    if (ours and theirs and not shared) or (query.asks_for_value and is_one_sided):
        return False
    for values, own, other in sides:
        missing = [value for value in values if not _holds(query, other, value)]
        tells_more = missing and query.last_relation & terms(own) - terms(other)
        if _lists_more(query, own, other) or (tells_more and own.startswith(tuple(shared))):
            return False
        if any(_is_part_of_a_name(query, other, value) for value in values):
            return False
    judged = [j for j in query.checker.judge_all([(first, second), (second, first)]) if j]
    if len(judged) < 2:
        return False
    least, most = sorted(judgement.contradicts for judgement in judged)
    if not shared:
        return any(map(_states, judged)) and most < _STATES
    if denies(first) != denies(second) or not query.asks_for_value:
        return (any(map(_states, judged)) and most < _CONTRADICTS) or least < 0.1 > most
    # Where the values agree, only the rest of the wording can differ, as when roles are reversed.
    return least < _CONTRADICTS


def _states(judged: Judgement | None) -> bool:
    return judged is not None and judged.states >= _STATES


def _holds(query: Query, text: str, value: str) -> bool:
    """Whether a text has the value's words; of a long name, its last word will do."""
    held = terms(text) | set(keys(text))
    wanted = terms(value) - query.asked or terms(value) or set(keys(value))
    if wanted <= held or numbers(value) or " and " in value:
        return bool(wanted) and wanted <= held
    last = words(value)[-1]
    named = [v for v in query.values(text) if words(v)[-1].key == last.key]
    return last.capital and last.term in wanted and any(terms(v) <= terms(value) for v in named)


def _is_part_of_a_name(query: Query, statement: str, value: str) -> bool:
    """Whether the value is only the end of another thing's name, as York is of New York."""
    for other in query.values(statement):
        if terms(value) < terms(other) and keys(other)[-len(keys(value)) :] == keys(value):
            if query.is_label(value) and query.is_label(other):
                return True
            if query.asks_for_place and not any(
                same_text(v, value) for v in query.values(statement)
            ):
                return True
    return False


def _items(text: str) -> set[tuple[str, ...]]:
    items = list_items(text) if " and " in text or text.count(",") > 1 else [text]
    return {tuple(keys(item)) for item in items}


def _lists_more(query: Query, statement: str, other: str) -> bool:
    """Whether a sentence has a list of which the other text has some items, but not all."""
    held = terms(other)
    return any(heads & held and heads - held for heads in _lists(query, statement))


def _lists(query: Query, statement: str) -> Iterator[set[str]]:
    """For each list in a sentence, the last word of each item that the question lacks."""
    for found in _LIST.finditer(statement):
        items = [item for item in list_items(found[0]) if words(item)[0].key not in _NO_ITEM]
        heads = [content(item)[-1] for item in items if content(item)]
        alike = [head for head in heads if head.capital == heads[-1].capital]
        if len(items) == len(list_items(found[0])):
            yield {term for head in alike for term in terms(head.key)} - query.asked
