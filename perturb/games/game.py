"""The one object that every method asks what happens with a given list of facts."""

import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property

from graph_store.errors import KGExplainError
from graph_store.facts import Fact
from perturb.games.oracle import BudgetExhaustedError, Oracle, Reply, Score
from perturb.games.overlap import token_f1

Context = tuple[int, ...]
"""Indices into `Game.facts`, in prompt order."""

_VOTES_PER_LEAD = 4
"""A vote that has taken this many answers for each of the lead it wants goes to the plurality."""


@dataclass
class Evaluation:
    """All that is known of one context: each answer generated, and the original answer's score.

    The first answer is the one that counts; a vote moves its winner there.
    """

    answers: list[str] = field(default_factory=list)
    score: Score | None = None


class Game:
    """Owns batching, the budget and the ledger. It generates the original answer if not given it.

    A context costs one call however often it is scored, generated or read back. A request that
    does not fit raises `BudgetExhaustedError` before anything is spent. Once `margin` is above 1
    answers are voted on, every further vote is a call, and the budget can end during a vote.
    """

    def __init__(
        self,
        facts: Sequence[Fact],
        oracle: Oracle,
        budget: int,
        *,
        same: Callable[[str, str], bool] = operator.eq,
        original: Reply | None = None,
    ) -> None:
        self.facts = list(facts)
        """The evidence, then whatever edits have added."""
        self.size = len(facts)
        self.full: Context = tuple(range(self.size))
        self.oracle = oracle
        self.same = same
        self.budget = budget
        self.ledger: dict[Context, Evaluation] = {}
        self.calls = 0
        self.tokens = 0
        self.margin = 1
        """By how many votes an answer must lead. Raised when the generator proves noisy."""
        self.likeness: Callable[[str], float] = self._likeness
        """An answer's value where the generator cannot score."""
        self.cut: set[str] = set()
        """The answers that the length limit stopped. They might have gone on to say more."""
        self._full_replies: dict[str, Reply] = {}
        self.original: Reply = original or self._generate([self.full])[0]

    @property
    def answer(self) -> str:
        """The answer being explained."""
        return self.original.text

    @property
    def remaining(self) -> int:
        """Calls left to spend."""
        return self.budget - self.calls

    def add(self, fact: Fact) -> int:
        """Make a new or edited fact available to contexts, and return its index."""
        if fact not in self._index:
            self._index[fact] = len(self.facts)
            self.facts.append(fact)
        return self._index[fact]

    @cached_property
    def _index(self) -> dict[Fact, int]:
        return {fact: at for at, fact in reversed(list(enumerate(self.facts)))}

    def without(self, removed: Iterable[int]) -> Context:
        """The evidence, in its order, less these facts."""
        gone = set(removed)
        return tuple(index for index in self.full if index not in gone)

    def cost(self, contexts: Iterable[Context]) -> int:
        """The calls that evaluating these contexts would spend; under voting, about that."""
        if self.margin == 1:
            return self._unseen(contexts)
        short = sum(self._votes_short(context, self.margin) for context in set(contexts))
        return short + short // 2

    @contextmanager
    def allow(self, calls: int) -> Iterator[None]:
        """Let the block spend at most `calls` of what is left."""
        whole = self.budget
        self.budget = min(whole, self.calls + max(calls, 0))
        try:
            yield
        finally:
            self.budget = whole

    def answers(self, contexts: Sequence[Context]) -> list[str]:
        """The generated answer for each context."""
        self._generate([c for c in dict.fromkeys(contexts) if not self._known(c).answers])
        if self.margin > 1:
            self.vote(contexts, self.margin)
        return [self.ledger[context].answers[0] for context in contexts]

    def holds(self, contexts: Sequence[Context]) -> list[bool]:
        """Whether each context gives the original answer. A "no" is always seen by generating."""
        unsure = [context for context in contexts if not self._shown_greedy(context)]
        generated = dict(zip(unsure, self.answers(unsure), strict=True))
        return [c not in generated or self.same(self.answer, generated[c]) for c in contexts]

    def values(self, contexts: Sequence[Context]) -> list[float]:
        """The original answer's log-probability, or without scoring its likeness to the new one."""
        if self.oracle.can_score:
            return [score.log_prob for score in self.scores(contexts)]
        return [self.likeness(answer) for answer in self.answers(contexts)]

    def scores(self, contexts: Sequence[Context]) -> list[Score]:
        """The original answer's score for each context. Needs a generator that can score."""
        missing = [c for c in dict.fromkeys(contexts) if self._known(c).score is None]
        if missing:
            self._check_budget(self._unseen(missing))
            scores = self.oracle.score(self._facts_of(missing), self.original)
            for context, score in zip(missing, scores, strict=True):
                self._record(context, score.tokens).score = score
        return [known for c in contexts if (known := self.ledger[c].score) is not None]

    def slopes(self, gates: Sequence[Sequence[float]]) -> Sequence[Sequence[float]] | None:
        """The oracle's `Slopes` on the whole evidence, if it has any, at one call for each row."""
        if len(gates) > self.remaining:
            return None
        found = self.oracle.slopes(self.facts[: self.size], self.original, gates)
        if found is None:
            return None
        self.calls += len(gates)
        self.tokens += found.tokens
        return found.rows

    def repeat(self, context: Context) -> str:
        """Generate again, past every cache, at the cost of one more call."""
        return self.repeat_all([context])[0]

    def repeat_all(self, contexts: Sequence[Context]) -> list[str]:
        """`repeat` for several contexts, in one batch."""
        return [reply.text for reply in self._generate(contexts, fresh=True)]

    def sample(self, contexts: Sequence[Context]) -> list[str]:
        """An answer for each context that no earlier call gave, if the generator can vary."""
        if self.oracle.deterministic:
            return self.answers(contexts)
        self._check_budget(len(contexts))
        new = [c for c in dict.fromkeys(contexts) if not self._known(c).answers]
        first = dict(zip(new, self._generate(new), strict=True))
        return [first.pop(c).text if c in first else self.repeat(c) for c in contexts]

    def attempt(self, context: Context) -> str | None:
        """The answer for a context with changed facts; None if the generator fails on them."""
        try:
            return self.answers([context])[0]
        except KGExplainError:
            self.calls += min(self.remaining, 1)
            return None

    def tally(self, context: Context) -> list[list[str]]:
        """The answers seen for a context, grouped by sameness, the commonest first."""
        groups: list[list[str]] = []
        for answer in self._known(context).answers:
            group = next((g for g in groups if answer in g or self.same(g[0], answer)), None)
            if group is None:
                groups.append([answer])
            else:
                group.append(answer)
        return sorted(groups, key=len, reverse=True)

    def lead(self, context: Context) -> int:
        """By how many votes the commonest answer is ahead of the next."""
        first, second, *_ = [*map(len, self.tally(context)), 0, 0]
        return first - second

    def vote(self, contexts: Sequence[Context], margin: int) -> None:
        """Repeat each context until one answer leads by `margin`, and make that its answer."""
        distinct = list(dict.fromkeys(contexts))
        try:
            while undecided := [c for c in distinct if self._votes_short(c, margin)]:
                self.repeat_all(undecided)
        finally:
            for context in distinct:
                self._elect(context)

    def turn_to(self, original: Reply) -> None:
        """Explain this answer from now on. The scores so far were of the other one."""
        self.original = original
        for evaluation in self.ledger.values():
            evaluation.score = None

    def _votes_short(self, context: Context, margin: int) -> int:
        if len(self._known(context).answers) >= _VOTES_PER_LEAD * margin:
            return 0
        return max(margin - self.lead(context), 0)

    def _elect(self, context: Context) -> None:
        known = self._known(context)
        known.answers = [answer for group in self.tally(context) for answer in group]
        if context == self.full and not self.same(self.answer, known.answers[0]):
            self.turn_to(self._full_replies.get(known.answers[0]) or Reply(known.answers[0]))

    def _generate(self, contexts: Sequence[Context], *, fresh: bool = False) -> list[Reply]:
        if not contexts:
            return []
        self._check_budget(len(contexts) if fresh else self._unseen(contexts))
        replies = self.oracle.generate(self._facts_of(contexts), fresh=fresh)
        for context, reply in zip(contexts, replies, strict=True):
            self.calls += fresh and context in self.ledger
            self._record(context, reply.tokens).answers.append(reply.text)
            if not reply.ended:
                self.cut.add(reply.text)
            if context == self.full:
                self._full_replies.setdefault(reply.text, reply)
        return replies

    def _unseen(self, contexts: Iterable[Context]) -> int:
        return sum(context not in self.ledger for context in set(contexts))

    def _record(self, context: Context, tokens: int) -> Evaluation:
        self.calls += context not in self.ledger
        self.tokens += tokens
        return self.ledger.setdefault(context, Evaluation())

    def _check_budget(self, calls: int) -> None:
        if calls > self.remaining:
            raise BudgetExhaustedError

    def _known(self, context: Context) -> Evaluation:
        return self.ledger.get(context) or Evaluation()

    def _shown_greedy(self, context: Context) -> bool:
        known = self._known(context)
        greedy = known.score is not None and bool(known.score.greedy)
        return greedy and not known.answers and self.margin == 1

    def _likeness(self, answer: str) -> float:
        return 1.0 if self.same(self.answer, answer) else token_f1(self.answer, answer)

    def _facts_of(self, contexts: Sequence[Context]) -> list[list[Fact]]:
        return [[self.facts[index] for index in context] for context in contexts]
