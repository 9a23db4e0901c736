"""Tests on an answer, which searches aim for and rules are about."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from graph_store.names import mentions
from perturb.games.game import Context, Game
from perturb.games.overlap import answer_words
from perturb.vocabulary import PredicateKind

_FLAGS = {"a": re.ASCII, "i": re.IGNORECASE, "m": re.MULTILINE, "s": re.DOTALL, "x": re.VERBOSE}
_SENTENCE_WORDS = 3
"""An answer this many words longer than a target is a sentence around it, not another name."""


@dataclass(frozen=True)
class Predicate:
    """A test on an answer. `text` is the target, words, pattern or the callable's name."""

    kind: PredicateKind = "same"
    text: str = ""
    negated: bool = False
    function: Callable[[str], object] | None = None

    @classmethod
    def matching(cls, pattern: re.Pattern[str]) -> "Predicate":
        """A search for the pattern, with its flags written into its text to be saved."""
        implied = re.compile(pattern.pattern).flags
        flags = "".join(name for name, flag in _FLAGS.items() if pattern.flags & ~implied & flag)
        return cls("pattern", f"(?{flags}){pattern.pattern}" if flags else pattern.pattern)

    def __invert__(self) -> "Predicate":
        return Predicate(self.kind, self.text, not self.negated, self.function)

    def accepts(self, game: Game, answer: str) -> bool:
        """Whether this answer passes."""
        return self._matches(game, answer) != self.negated

    def _matches(self, game: Game, answer: str) -> bool:
        if self.function is not None:
            return bool(self.function(answer))
        if self.kind == "contains":
            return mentions(answer, self.text)
        if self.kind == "pattern":
            return re.search(self.text, answer) is not None
        if self.kind == "is":
            return game.same(self.text, answer) or self._wraps_target(game, answer)
        return game.same(game.answer, answer)

    def _wraps_target(self, game: Game, answer: str) -> bool:
        longer = len(answer_words(answer)) - len(answer_words(self.text)) >= _SENTENCE_WORDS
        return longer and mentions(answer, self.text) and not mentions(game.answer, self.text)


SAME = Predicate()
CHANGED = ~SAME


def answers_to(game: Game, contexts: Sequence[Context]) -> list[str]:
    """Each context's answer, generating none that a score has shown to be the original one."""
    game.holds(contexts)
    return [next(iter(game.ledger[context].answers), game.answer) for context in contexts]
