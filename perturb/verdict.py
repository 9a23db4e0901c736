"""Reading an answer and its proof: is it a refusal, and do the facts lead to it?"""

import re
from collections.abc import Collection
from typing import Literal, NamedTuple

from graph_store.names import fold, mentions
from perturb.clues import Clues
from perturb.paths import named_nodes, reached
from perturb.sameness import answer_words

Verdict = Literal["grounded", "shortcut", "memory", "abstained", "unstable", "undetermined"]

# These match folded text, in which "don't" reads "don t".
_NOT = r"(?:do not|don t|dont|does not|doesn t|cannot|can not|can t|could not|couldn t)"
_NON_ANSWER = re.compile(
    r"(?:the answer is |it is )?"
    r"(?:unknown|unanswerable|none|n a|idk|no answer|no idea|not (?:known|sure|found|available)"
    r"|not (?:stated|specified|mentioned|provided|given))"
)
_REFUSAL = re.compile(
    rf"\b(?:i {_NOT} (?:know|answer|say|tell|help|assist|determine|find|provide)"
    rf"|i {_NOT} have (?:\w+ ){{0,2}}(?:information|data|context|answer)"
    r"|i (?:am |m )?(?:unable|not able|not sure|have no idea|won t|refuse)"
    r"|(?:not enough|insufficient|no|no relevant) (?:information|context|evidence)"
    rf"|{_NOT} be (?:determined|answered)"
    r"|(?:unable|not possible|impossible) to (?:answer|determine)"
    rf"|(?:facts|context|information|evidence|text) (?:\w+ )?{_NOT} "
    r"(?:say|contain|mention|provide|specify|state|include))\b"
)
_NOT_KNOWN = re.compile(
    r"(?:the answer is )?(?P<subject>(?:(?!(?:is|are|was|were|and|but|while|(?:al)?though) )\w+ )+)"
    r"(?:is|are|was|remains) "
    r"(?P<state>unknown|unclear|not (?:known|stated|specified|mentioned|provided|given))"
    r"(?:$| (?:in|from|based|but|as|because|since)\b)"
)
_YES_OR_NO = re.compile(r"(?:yes|no|true|false)\b")
_COUNT = re.compile(r"\b(?:\d+|zero|one|two|three|four|five|six|seven|eight|nine|ten)\b")
_LONGEST_NAME = 5
"""An answer of more words is taken for free text, not for the name of one thing."""


class Finding(NamedTuple):
    """A verdict, why, and whether a path to the answer could be looked for."""

    verdict: Verdict
    reason: str
    connection_tested: bool = False


def abstains(clues: Clues) -> bool:
    """Whether the answer is empty, a refusal or "I don't know", and not a name that reads so."""
    folded = fold(clues.answer)
    if not folded:
        return not clues.answer.strip(" \t\r\n.?!-…\"'")
    if _NON_ANSWER.fullmatch(folded):
        return not clues.answer_nodes
    opening = fold(re.split(r"(?<=[.!?])\s", clues.answer.strip())[0])
    if _calls_it_unknown(clues, opening):
        return True
    if not _REFUSAL.search(opening) and not (
        opening.endswith(("sorry", "apologize")) and _REFUSAL.search(folded)
    ):
        return False
    if any(_REFUSAL.search(fold(label)) for label in clues.answer_nodes.values()):
        return False
    # "I am not sure, but it may be Missoula" does answer.
    _, _, afterthought = folded.partition(" but ")
    offered = named_nodes(clues.facts, afterthought).keys() - clues.topic
    return not offered or bool(_REFUSAL.search(afterthought))


def _calls_it_unknown(clues: Clues, opening: str) -> bool:
    """Such as "His birthplace is unknown", unless a fact says so or the answer goes on to tell."""
    found = _NOT_KNOWN.match(opening)
    if found is None or any(found["state"] in fold(fact.text) for fact in clues.facts):
        return False
    spoken_of = clues.topic | named_nodes(clues.facts, found["subject"]).keys()
    return clues.answer_nodes.keys() <= spoken_of


def judge_connection(clues: Clues, proof: Collection[int]) -> Finding:
    """Whether the facts of the proof join the question's entities to the answer."""
    facts = [clues.facts[index] for index in proof]
    joined = reached(facts, clues.topic)
    targets = clues.answer_nodes.keys() - clues.topic
    if not clues.answer_nodes:
        # "Lynch" for David Lynch.
        labels = {node: label for fact in facts for node, label in fact.nodes.items()}
        targets = {n for n, label in labels.items() if mentions(label, clues.answer)} - clues.topic
    # Nodes with one name, such as a person and a tag, are one thing to the answer.
    names = {node: fold(clues.answer_nodes.get(node, node)) for node in targets}
    if targets and {names[node] for node in targets & joined} == set(names.values()):
        reason = "The facts that the answer depends on lead from the question to the answer."
        return Finding("grounded", reason, True)
    obstacle = _obstacle(clues, proof, named=bool(targets))
    if obstacle:
        reason = f"The answer depends on these facts. No path to it could be tested: {obstacle}."
        return Finding("grounded", reason)
    gap = "do not lead from the question to it" if targets else "do not name it"
    reason = f"The facts that the answer depends on {gap}, so it may be right for a wrong reason."
    return Finding("shortcut", reason, True)


def _obstacle(clues: Clues, proof: Collection[int], *, named: bool) -> str | None:
    """Why a missing path says nothing about this answer, if it does not."""
    folded, words = fold(clues.answer), answer_words(clues.answer)
    if any(clues.facts[index].kind in ("passage", "description") for index in proof):
        return "the proof holds plain text"
    if not clues.topic:
        return "the question names no entity of the evidence"
    if named:
        return None
    if _YES_OR_NO.match(folded):
        return "the answer is a yes or a no"
    if _COUNT.search(folded):
        return "the answer is a count"
    if clues.answer_nodes or set(words) <= set(answer_words(clues.question)):
        return "the answer names only what the question names"
    if len(words) > _LONGEST_NAME:
        return "the answer names no entity of the evidence"
    return None
