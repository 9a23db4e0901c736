"""The reading of language that proofs and claim tests ask for, bound to one question."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cached_property
from statistics import fmean

from graph_store.facts import Fact, make_passage
from graph_store.names import mentions
from kg_explain.answers.blocks import final_text
from kg_explain.answers.findings import ReadClaim, Statement
from kg_explain.answers.leads import path_to_answer, values_in
from kg_explain.answers.recurrence import Recurrence
from kg_explain.answers.text import roots, terms
from kg_explain.pipeline.prepared import PreparedQuery
from perturb.claims.tally import Sighting, Target
from perturb.games.paths import facts_by_node, named_nodes, walks_from
from perturb.games.swaps import swap_text
from perturb.proofs.hops import Hop

_LONGEST_LINK = 2
_HIDDEN_IF_STATED, _HIDDEN_IF_NOT = 0.3, 1.0
"""How many facts a claim is expected to need besides those that reading found."""
_LINK_CHANCE = 0.5
_BY_HOPS = (12, 6, 3)
_BY_WORDS, _BY_OTHER_CLAIM = 60, 10
"""How many times likelier than any other fact is one that is near, alike, or behind a claim."""


class _PromptJudge:
    def __init__(self, prepared: PreparedQuery) -> None:
        self._prepared, self._reader = prepared, prepared.reader
        self._rest = prepared.oracle.text_besides_facts().replace(prepared.question, "\n")

    def refuses(self, answer: str) -> bool:
        return self._reader.read(answer).refuses

    def fits(self, facts: Sequence[Fact]) -> bool:
        return self._prepared.oracle.fits(facts)

    def _stated_in_rest(self, statement: Statement) -> str | None:
        """The words that state it in the prompt around the evidence, if that is at all like it."""
        new = terms(statement.text) - terms(self._prepared.question)
        if 2 * len(new & terms(self._rest)) < max(len(new), 1):
            return None
        (finding,) = self._reader.against([make_passage(self._rest)], [statement])
        return " … ".join(part[0].text for part in finding.parts) or None


class ProofJudge(_PromptJudge):
    """A `perturb.proofs.verdict.AnswerJudge` for an answer of one claim."""

    def states(self, facts: Collection[int], answer: str) -> bool | None:
        holds = self._reader.check_reply(answer, facts).holds
        if holds is not False:
            return holds
        named = named_nodes(self._prepared.facts, answer)
        walks = walks_from(self._prepared.facts, self._prepared.topic)
        # They may be the end of a path that the checker is unsure of, whose hops go untested.
        is_end = any(w.facts[1:] and w.facts[-1] in facts and w.nodes[-1] in named for w in walks)
        return None if is_end and self._reader.check_reply(answer).holds is None else False

    def path_through(self, facts: Collection[int], answer: str) -> list[Hop] | None:
        return path_to_answer(self._reader, answer, facts)

    def left_in_prompt(self, answer: str) -> str | None:
        return self._stated_in_rest(Statement(final_text(answer), is_reply=True))


class ClaimsJudge(_PromptJudge):
    """A `perturb.claims.tally.ClaimJudge` for an answer of several claims."""

    def __init__(self, prepared: PreparedQuery, claims: Sequence[ReadClaim]) -> None:
        super().__init__(prepared)
        self.claims = list(claims)
        """A claim gains any copies of its facts that the runs bring to light."""
        self.in_rest: dict[int, str] = {}
        """For a claim that the prompt also states outside the evidence, those words."""
        self._recurrence = recurrence_of(prepared, claims)
        self._walks = walks_from(prepared.facts, prepared.topic)
        found = {at: self._target(claim) for at, claim in enumerate(claims)}
        self.targets = {at: target for at, target in found.items() if target.parts}

    @property
    def count(self) -> int:
        return len(self.claims)

    def leads(self, claim: int) -> dict[int, float]:
        read, facts = self.claims[claim], self._prepared.facts
        target = self.targets.get(claim, Target(()))
        weights = [1.0] * len(facts)
        nodes = {*named_nodes(facts, read.statement), *self._prepared.topic}
        touching = facts_by_node(facts)
        for weight in _BY_HOPS:
            near = {index for node in nodes for index in touching.pop(node, ())}
            nodes = {node for index in near for node in facts[index].nodes}
            for index in near:
                weights[index] = max(weights[index], weight)
        # A word counts for less the more facts hold it.
        shared = [roots(read.statement) & held for held in self._roots]
        holders = Counter(root for held in shared for root in held)
        behind = {index for other in self.targets.values() for index in other.facts}
        for index, held in enumerate(shared):
            weights[index] += _BY_WORDS * sum(1 / holders[root] for root in sorted(held))
            weights[index] += _BY_OTHER_CLAIM * (index in behind)
        hidden = _HIDDEN_IF_STATED if read.finding.is_supported else _HIDDEN_IF_NOT
        scale = hidden / (sum(weights) or 1)
        chances = {index: min(scale * weight, _LINK_CHANCE) for index, weight in enumerate(weights)}
        return chances | dict.fromkeys(target.links, _LINK_CHANCE)

    @cached_property
    def _roots(self) -> list[frozenset[str]]:
        return [roots(fact.text) for fact in self._prepared.facts]

    def made(self, claim: int, answer: str, value: str | None = None) -> Sighting:
        statement = self.claims[claim].statement
        if value is None or (old := self.targets[claim].value) is None:
            return self._recurrence.made(statement, answer)
        if not mentions(answer, value):
            return Sighting(False)
        return self._recurrence.made(swap_text(statement, old, value), answer)

    def names(self, claim: int, value: str) -> bool:
        return mentions(self.claims[claim].statement, value)

    def still_stated(self, claim: int, context: Collection[int]) -> bool:
        read, statement = self.claims[claim], Statement(self.claims[claim].statement)
        if words := self._stated_in_rest(statement):
            self.in_rest[claim] = words
            self.targets[claim] = replace(self.targets[claim], passive=True)
            return True
        evidence = range(len(self._prepared.facts))
        again = self._reader.check(statement, (index for index in context if index in evidence))
        if len(read.finding.parts) == len(again.parts) == 1:
            known = read.finding.excerpts
            new = (e for e in again.parts[0] if e.fact not in read.finding.facts)
            self.claims[claim] = replace(
                read, finding=replace(read.finding, excerpts=(*known, *new))
            )
            self.targets[claim] = self._target(self.claims[claim])
        return again.is_supported

    def comes_back(self, answer: str) -> bool:
        return any(self._recurrence.made(claim.statement, answer).made for claim in self.claims)

    def _target(self, claim: ReadClaim) -> Target:
        finding = claim.finding
        if not finding.is_supported:
            nearest = finding.with_stance("nearest") if finding.verdict == "unsupported" else ()
            return Target(tuple((excerpt.fact,) for excerpt in nearest), passive=True)
        parts = (tuple(dict.fromkeys(excerpt.fact for excerpt in part)) for part in finding.parts)
        target = Target(tuple(dict.fromkeys(parts)), value=self._value(claim), main=claim.main)
        return replace(target, links=self._links(target.facts))

    def _value(self, claim: ReadClaim) -> str | None:
        """The claim's last name or number that stands, in the same words, in each of its facts."""
        for value in reversed(values_in(self._reader, claim.statement)):
            is_changeable = swap_text(claim.statement, value, "") != claim.statement
            in_facts = any(all(mentions(e.text, value) for e in p) for p in claim.finding.parts)
            if is_changeable and in_facts and terms(value).isdisjoint(terms(self._reader.question)):
                return value
        return None

    def _links(self, facts: frozenset[int]) -> tuple[int, ...]:
        """The shortest way from the question's entities to these facts."""
        nodes = {node for index in facts for node in self._prepared.facts[index].nodes}
        if not nodes.isdisjoint(self._prepared.topic):
            return ()
        ways = (walk.facts for walk in self._walks if walk.nodes[-1] in nodes)
        return next((way for way in ways if len(way) <= _LONGEST_LINK), ())


def recurrence_of(prepared: PreparedQuery, claims: Sequence[ReadClaim]) -> Recurrence:
    """Checks all these claims against each other answer."""
    return Recurrence(prepared.reader, [claim.statement for claim in claims])


def share_of_claims(prepared: PreparedQuery, claims: Sequence[ReadClaim]) -> Callable[[str], float]:
    """The value of another answer: the share of these claims that it makes."""
    made = recurrence_of(prepared, claims).made
    return lambda answer: fmean(bool(made(claim.statement, answer).made) for claim in claims)


def with_target_claim(prepared: PreparedQuery, statement: str | None) -> PreparedQuery:
    """The query, with two answers the same when both make this claim, if one is given."""
    if statement is None:
        return prepared
    recurrence = Recurrence(prepared.reader)

    def same(first: str, second: str) -> bool:
        if first == second:
            return True
        made = [bool(recurrence.made(statement, answer).made) for answer in (first, second)]
        return all(made) if any(made) else prepared.reader.same(first, second)

    return replace(prepared, same=same)
