"""Cutting an answer into claims, and filling in what each leaves to its surroundings."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from graph_store.stop_words import AUXILIARIES
from kg_explain.answers.blocks import Block, blocks, plain_text
from kg_explain.answers.sentences import sentence_bounds
from kg_explain.answers.words import content, names, numbers, terms, words

IsName = Callable[[str], bool]

_SHORT_ANSWER_WORDS = 30
_FRAGMENT_WORDS = 6
_LEAST_CLAUSE_TERMS = 2
_REFERENTS = 4
_AUXILIARY = rf"(?:{'|'.join(sorted(AUXILIARIES - {'be', 'been', 'being'}))})\b"
_JOINT = re.compile(
    r"; (?:(?:and|but|however,) )?|, so (?!that )"
    rf"|,? (?:and|but|while|whereas) (?=(?:he|she|it|they) )"
    r"|, (?:and|but|while|whereas) "
    rf"(?=(?:his|her|its|their|the|[A-Z]\S*) (?:\S+ ){{0,3}}{_AUXILIARY})"
    rf"|(?P<verb>,? (?:and|but) (?=(?:also )?{_AUXILIARY}))"
    r"|(?P<relative>, (?=(?:who|which) (?:\w+s|\w+ed|were|are|had) [^,]*$))"
)
_ENCLOSED = re.compile(r"\[[^\[\]]*\]|\([^()]*\)|\"[^\"]*\"|“[^”]*”")
_SUBJECT = re.compile(
    r"((?:He|She|It|They)\b|(?!(?:The|This|These|His|Her|Its|Their|Each|An?|In|On|As) )"
    rf"[A-Z][\w.:-]*(?: (?:of |the )*[A-Z][\w.-]*)*(?= [a-z])|(?:\S+ ){{1,5}}?(?={_AUXILIARY}))"
)
# In "It is vital to rest" and "It is Lyon", "it" stands for nothing earlier.
_PRONOUN = re.compile(
    r"(?:(he|she|they|who|which|it(?!['’]s| (?:is|was|\w+ be) (?:not )?"
    r"(?:(?-i:[A-Z])|\d\S*$|(?:\w+ )?\w+(?<!ed) (?:to|that) )))|(his|her|its|their))\b",
    re.I,
)
# A connective or an attribution, such as "In summary," or "The sources indicate that".
_OPENER = re.compile(
    r"(?:(?:According to|Based on|As \w+ in) [^,A-Z]{0,40},"
    r"|(?!Yes|No\b)(?:[A-Z][a-z]+ly,|(?:[A-Z][a-z]+|(?:In|On|For|As|To|Of)(?: [a-z]+){1,3}),"
    r"(?= (?:[A-Z]|(?:the|he|she|it|they|his|her|its|their|this|these|there) )))"
    r"|(?:(?:The|This|These) )?(?:[a-z]+ ){0,3}"
    r"(?:indicate|state|say|show|suggest|mention|note)s? that"
    r"|It is (?:\w+ ){1,2}not(?:e|ed|ing) that) +"
)
_LABEL = re.compile(r"([^:.]{1,60}?)(?::| [–—-]) +(?=\S)")


@dataclass(frozen=True)
class ClaimText:
    """A clause, list item or table row: characters `start` to `end` of the answer."""

    start: int
    end: int
    statements: tuple[str, ...]
    """The claim standing alone, once for each thing that its pronoun may mean, likeliest first."""
    cited: str = ""
    """The text whose reference marks cover it: its sentence, or the next one that has any."""


def split_claims(
    answer: str, question: str, is_name: IsName, entities: Iterable[str] = ()
) -> list[ClaimText]:
    """The answer's claims in order. One short sentence is one claim.

    `is_name` says whether a capitalised word that opens a sentence is a name. `entities` are the
    evidence's names, which may hold words in lower case.
    """
    found = blocks(answer)
    sentences = [list(_sentences(answer, block)) for block in found]
    every = [answer[start:end] for bounds in sentences for start, end in bounds]
    is_short = len(every) == 1 and len(words(plain_text(every[0]))) <= _SHORT_ANSWER_WORDS
    context = _Context(question, is_name, [e for e in entities if e in answer or e in question])
    claims = []
    for block, bounds in zip(found, sentences, strict=True):
        context.enter(block)
        for start, end in bounds:
            text = plain_text(answer[start:end])
            if len(every) > 1 and (text.endswith((":", "?")) or not words(text)):
                context.see(text)
                continue
            marked = (answer[s:e] for s, e in bounds if s >= start and "[" in answer[s:e])
            cited = next(marked, answer[start:end])
            whole = is_short or block.row is not None
            for first, last, joint in [(start, end, "")] if whole else _clauses(answer, start, end):
                said = block.row or plain_text(answer[first:last])
                statements = context.fill(said, joint, opens_item=first == block.start)
                claims.append(ClaimText(first, last, statements, cited))
    return claims


def _sentences(answer: str, block: Block) -> Iterator[tuple[int, int]]:
    if block.row is not None:
        yield block.start, block.end
        return
    for start, end in sentence_bounds(answer[block.start : block.end]):
        yield block.start + start, block.start + end


def _clauses(answer: str, start: int, end: int) -> Iterator[tuple[int, int, str]]:
    """Each clause of a sentence, with the kind of joint before it."""
    sentence = _ENCLOSED.sub(lambda found: "·" * len(found[0]), answer[start:end])
    at, kind = 0, ""
    for joint in _JOINT.finditer(sentence):
        sides = (sentence[at : joint.start()], sentence[joint.end() :])
        if min(len(content(side)) for side in sides) < _LEAST_CLAUSE_TERMS:
            continue
        # A clause is cut off only where what it speaks of can be filled in.
        if joint["verb"] and not _subject(plain_text(answer[start + at : end])):
            continue
        if joint["relative"] and not words(sides[0])[-1].capital:
            continue
        yield start + at, start + joint.start(), kind
        at, kind = joint.end(), joint.lastgroup or ""
    yield start + at, end, kind


def _subject(clause: str) -> str:
    found = _SUBJECT.match(clause)
    return found[1].strip() if found and "," not in found[1] else ""


def _without_opener(text: str, is_name: IsName) -> str:
    found = _OPENER.match(text)
    if not found or len(content(text[found.end() :])) < _LEAST_CLAUSE_TERMS:
        return text
    if names(found[0], is_name):
        return text
    rest = text[found.end() :]
    return _without_opener(rest[0].upper() + rest[1:], is_name)


class _Context:
    """What the answer has been speaking of so far."""

    def __init__(self, question: str, is_name: IsName, entities: list[str]) -> None:
        self._is_name = is_name
        self._entities = entities
        self._topics = self._names(question)
        self._referents = list(self._topics)
        self._subjects: list[str] = []
        self._named_subject: list[str] = []
        self._last_name = ""
        self._block = Block(0, 0)

    def _names(self, text: str) -> list[str]:
        """The text's names in full: "United States of Belgium" is not the United States."""
        spelt = [entity for entity in self._entities if entity in text]
        whole = (
            max([name, *(e for e in spelt if e.startswith(f"{name} "))], key=len)
            for name in names(text, self._is_name)
        )
        return list(dict.fromkeys(whole))

    def enter(self, block: Block) -> None:
        if self._block.is_item and not block.is_item:
            # After a list, the answer speaks of its topic again, and not of the last item.
            self._referents = list(dict.fromkeys([*self._topics, *self._referents]))[:_REFERENTS]
        self._block = block

    def see(self, *statements: str) -> None:
        named = self._names(statements[0])
        self._last_name = named[-1] if named else ""
        # The subject is the likeliest referent, and then what earlier sentences were about.
        subject = [name for name in named[:1] if statements[0].find(name) <= len("The ")]
        self._named_subject = subject
        ordered = [*subject, *self._referents[:1], *named[::-1][:2], *self._topics]
        self._referents = list(dict.fromkeys(ordered))[:_REFERENTS]

    def fill(self, text: str, joint: str, *, opens_item: bool) -> tuple[str, ...]:
        """The statements that a clause may stand for."""
        if joint == "verb":
            statements = [f"{subject} {text}" for subject in self._subjects or ["It"]]
        else:
            text = _without_opener(self._with_lead_in(text) if opens_item else text, self._is_name)
            last = [self._last_name] if joint == "relative" and self._last_name else []
            statements = self._with_referents(text, last or self._referents)
            self._subjects = [s for s in map(_subject, statements) if s]
        self.see(*statements)
        stops = ("" if s.endswith((".", "!", "?", "。")) else "." for s in statements)
        return tuple(dict.fromkeys(s + stop for s, stop in zip(statements, stops, strict=True)))

    def _with_referents(self, text: str, referents: list[str]) -> list[str]:
        pronoun = _PRONOUN.match(text)
        # "They" is often things with no name, so it stands only for the last sentence's subject.
        if pronoun and pronoun[0].lower().startswith("the"):
            referents = self._named_subject
        if not pronoun or not referents:
            return [text]
        rest = text[pronoun.end() :]
        # A name in the clause itself is someone else.
        others = [name for name in referents if not terms(name) <= terms(rest)]
        return [name + ("'s" if pronoun[2] else "") + rest for name in others] or [text]

    def _with_lead_in(self, text: str) -> str:
        block, label = self._block, _LABEL.match(text)
        is_labelled = label and (block.is_item or label.end() < _FRAGMENT_WORDS * 4)
        if label and is_labelled and not self._is_name(label[1]) and not numbers(label[1]):
            rest = text[label.end() :]
            if len(words(rest)) >= _FRAGMENT_WORDS or (not block.is_item and _subject(rest)):
                return rest
            if block.is_item:
                owner = [*names(block.lead_in, self._is_name), *self._topics, ""][0]
                return f"{owner} {label[1].lower()}: {rest}".strip()
        is_fragment = text[:1].islower() or len(words(text)) < _FRAGMENT_WORDS
        is_sentence = text.endswith(".") and not text[:1].islower() and len(words(text)) > 2
        if block.is_item and is_fragment and not is_sentence and block.lead_in:
            return f"{_without_opener(block.lead_in, self._is_name)} {text}"
        return text
