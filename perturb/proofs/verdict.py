"""From a proof to a verdict: do the facts that the answer depends on state it?"""

from collections.abc import Collection, Sequence
from typing import NamedTuple, Protocol

from graph_store.facts import Fact
from perturb.games.game import Game
from perturb.proofs.hops import Hop, HopTest, redirect_hop
from perturb.vocabulary import ProofVerdict


class AnswerJudge(Protocol):
    """All that a proof needs to know of language. Facts are indices into the evidence."""

    def refuses(self, answer: str) -> bool:
        """Whether the answer is no answer."""

    def states(self, facts: Collection[int], answer: str) -> bool | None:
        """Whether these facts state the answer to the question; None when that cannot be told."""

    def path_through(self, facts: Collection[int], answer: str) -> Sequence[Hop] | None:
        """A path of the evidence that states the answer, and ends in one of these facts."""

    def left_in_prompt(self, answer: str) -> str | None:
        """Words that state the answer in the prompt that is left when every fact is removed."""

    def fits(self, facts: Sequence[Fact]) -> bool:
        """Whether the generator can read all these facts at once."""


class Finding(NamedTuple):
    """A verdict, why, and what it rests on besides the proof."""

    verdict: ProofVerdict
    reason: str
    connection_tested: bool = False
    hop_tests: tuple[HopTest, ...] = ()
    still_stated: str | None = None
    out_of_budget: bool = False


_GROUNDED = "The answer depends on these facts, and they lead from the question to the answer."
_SHORTCUT = (
    "The facts that the answer depends on do not state it, so it may be right for a wrong reason."
)
_CANNOT_TELL = (
    "The answer depends on these facts, but the checker could not tell whether they state it. "
    "Please read them."
)
_BY_HOP: dict[str, tuple[ProofVerdict, str]] = {
    "followed": (
        "grounded",
        "The evidence leads from the question to the answer, and the answer changed to match "
        "when a fact on that path was changed.",
    ),
    "ignored": (
        "shortcut",
        "When a fact on the path to the answer was changed, the answer did not change to match. "
        "So it may be right for a wrong reason.",
    ),
    "unclear": (
        "undetermined",
        "When a fact on the path was changed, the model gave neither the old answer nor the new "
        "one. So it is not known whether the model uses that fact.",
    ),
    "no_room": (
        "undetermined",
        "The answer needs only the end of its path. No calls were left to test the earlier hops. "
        "Add 10 to --budget.",
    ),
    "failed": (
        "undetermined",
        "The answer needs only the end of the path to it. The generator failed on a changed "
        "fact, so it could not be tested whether it follows the earlier hops.",
    ),
}


def judge_memory(judge: AnswerJudge, answer: str) -> Finding:
    """The verdict on an answer that comes with every fact removed."""
    if words := judge.left_in_prompt(answer):
        reason = (
            "The model gives this answer even with every fact removed, but the rest of the "
            "prompt still states it. List that text as evidence too."
        )
        return Finding("undetermined", reason, still_stated=words)
    return Finding("memory", "The model gives this answer with no facts at all.")


def judge_proof(
    game: Game, judge: AnswerJudge, proof: Collection[int], *, has_room: bool = True
) -> Finding:
    """The verdict on an answer that depends on these facts. A hop that they lack is tested."""
    stated = judge.states(proof, game.answer)
    if stated:
        return Finding("grounded", _GROUNDED, True)
    path = judge.path_through(proof, game.answer) or ()
    tests: list[HopTest] = []
    for at in (at for at, hop in enumerate(path) if hop.fact not in proof):
        if not has_room:
            return Finding(*_BY_HOP["no_room"], False, tuple(tests), out_of_budget=True)
        test = redirect_hop(game, path, at, judge.fits)
        if test is None:
            return Finding(*_BY_HOP["failed"], False, tuple(tests))
        tests.append(test)
        if test.outcome != "followed":
            break
    if tests:
        return Finding(*_BY_HOP[tests[-1].outcome], True, tuple(tests))
    if stated is None:
        return Finding("undetermined", _CANNOT_TELL)
    return Finding("shortcut", _SHORTCUT, True)
