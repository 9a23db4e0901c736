"""Where in the answer the model's lines stand, and which words it left out."""

from collections.abc import Iterable, Iterator, Sequence

from graph_store.stop_words import FUNCTION_WORDS, NEGATIONS
from kg_explain.answers.blocks import plain_text
from kg_explain.answers.checkers.chat.lines import Line
from kg_explain.answers.text import Bounds, find_words, sentence_bounds, words
from kg_explain.generators.reasoning import reasoning_end


def placed(
    answer: str, lines: Iterable[Line], taken: Sequence[Bounds]
) -> list[tuple[Bounds, Line]]:
    """Each line whose words the answer has, at their next place that no other line holds."""
    found: list[tuple[Bounds, Line]] = []
    for line in (line for line in lines if line.words.strip()):
        held = [*taken, *(bounds for bounds, _ in found)]
        opening = reasoning_end(answer)
        starts = [found[-1][0][1] if found else opening, opening, *sorted(end for _, end in held)]
        places = (_find(answer, line.words.strip(), max(start, opening)) for start in starts)
        free = next((at for at in places if at and not any(overlap(at, b) for b in held)), None)
        if free:
            found.append((free, line))
    return found


def left_out(answer: str, taken: Sequence[Bounds]) -> Iterator[Bounds]:
    """The sentences, or parts of them, that nothing holds. A joint such as "and" is none."""
    for start, end in _gaps(answer, taken):
        for first, last in sentence_bounds(answer[start:end]):
            if not _is_joint(answer[start + first : start + last]):
                yield start + first, start + last


def widened(answer: str, taken: Sequence[Bounds]) -> dict[Bounds, Bounds]:
    """Each place with the full stop, the references and any joint that follow it on its line."""
    after = {start: answer[start:end].partition("\n")[0] for start, end in _gaps(answer, taken)}
    return {
        (start, end): (start, end + len(after.get(end, "").rstrip(" *_(["))) for start, end in taken
    }


def overlap(ours: Bounds, theirs: Bounds) -> bool:
    return ours[0] < theirs[1] and theirs[0] < ours[1]


def _find(answer: str, wanted: str, start: int) -> Bounds | None:
    if words(wanted):
        return find_words(answer, wanted, start)
    at = answer.find(wanted, start)
    return None if at < 0 else (at, at + len(wanted))


def _gaps(answer: str, taken: Sequence[Bounds]) -> Iterator[Bounds]:
    done = 0
    for start, end in [*sorted(taken), (len(answer), len(answer))]:
        if start > done:
            yield done, start
        done = max(done, end)


def _is_joint(text: str) -> bool:
    is_list_number = text.strip()[:-1].isdigit() and text.strip()[-1] in ".)"
    spelt = {word.key for word in words(plain_text(text))}
    return is_list_number or spelt <= FUNCTION_WORDS - NEGATIONS
