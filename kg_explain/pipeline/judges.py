"""The reading of language that proofs and claim tests ask for, bound to one query."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from statistics import fmean

from graph_store.facts import Fact
from graph_store.names import mentions
from kg_explain.answers.equivalence import same_answer
from kg_explain.answers.excerpts import text_excerpts
from kg_explain.answers.grounding import answer_values, paths_to, states_answer
from kg_explain.answers.index import ExcerptIndex
from kg_explain.answers.reading import ClaimCheck
from kg_explain.answers.recurrence import Recurrence
from kg_explain.answers.sourcing import ReadClaim, read_answer, read_statement
from kg_explain.answers.words import terms
from kg_explain.pipeline.prepared import PreparedQuery
from perturb.claims.tally import Sighting, Target
from perturb.games.paths import walks_from
from perturb.games.swaps import swap_text
from perturb.proofs.hops import Hop

_LONGEST_LINK = 2


class _QueryJudge:
    def __init__(self, prepared: PreparedQuery) -> None:
        self._prepared = prepared
        self._query = prepared.query
        self._rest = ExcerptIndex(text_excerpts(0, prepared.oracle.text_besides_facts()))

    def refuses(self, answer: str) -> bool:
        return read_answer(self._query, answer).refuses

    def fits(self, facts: Sequence[Fact]) -> bool:
        return self._prepared.oracle.fits(facts)

    def _stated_in_rest(self, statement: str) -> str | None:
        support = ClaimCheck(self._rest, self._query.checker, statement).read(copies=False)
        return " … ".join(part[0].text for part in support.parts) or None


class ProofJudge(_QueryJudge):
    """A `perturb.proofs.verdict.AnswerJudge` for an answer of one claim."""

    def states(self, facts: Collection[int], answer: str) -> bool | None:
        return states_answer(self._query, facts, answer)

    def path_through(self, facts: Collection[int], answer: str) -> list[Hop] | None:
        query = self._query
        for value in answer_values(query, answer)[:1]:
            paths = [[hop for _, hop in p] for p in paths_to(query, query.index.excerpts, value)]
            for path in (path for path in paths if path[-1].fact in facts):
                hops = {hop.fact for hop in path}
                if len(hops) == len(path) and self.states(hops, answer):
                    return path
        return None

    def left_in_prompt(self, answer: str) -> str | None:
        query = self._query
        values = [value for value in answer_values(query, answer) if terms(value) - query.asked]
        for excerpt in self._rest.excerpts if values else ():
            if excerpt.terms & query.asked and all(terms(v) <= excerpt.terms for v in values):
                return excerpt.text
        return None if query.bare(answer) else self._stated_in_rest(query.main_statement(answer))


class ClaimsJudge(_QueryJudge):
    """A `perturb.claims.tally.ClaimJudge` for an answer of several claims."""

    def __init__(self, prepared: PreparedQuery, claims: Sequence[ReadClaim]) -> None:
        super().__init__(prepared)
        self.claims = list(claims)
        """A claim gains any copies of its facts that the runs bring to light."""
        self.in_rest: dict[int, str] = {}
        """For a claim that the prompt also states outside the evidence, those words."""
        self._recurrence = Recurrence(prepared.query)
        self._walks = walks_from(prepared.facts, prepared.topic)
        found = {at: self._target(claim) for at, claim in enumerate(claims)}
        self.targets = {at: target for at, target in found.items() if target.parts}
        self._unstated: set[tuple[int, frozenset[int]]] = set()

    def made(self, claim: int, answer: str, value: str | None = None) -> Sighting:
        statement, old = self.claims[claim].statement, self.targets[claim].value
        if value is None or old is None:
            return self._recurrence.made(statement, answer)
        said = self._recurrence.sentence_with(answer, value)
        # A triple says one thing of its value. A passage may say more, of which this is another.
        if said is None or all(e.triple for part in self.claims[claim].support.parts for e in part):
            return Sighting(said is not None, said)
        return self._recurrence.made(swap_text(statement, old, value), answer)

    def names(self, claim: int, value: str) -> bool:
        return mentions(self.claims[claim].statement, value)

    def still_stated(self, claim: int, context: Collection[int]) -> bool:
        read = self.claims[claim]
        if claim in self.in_rest or (claim, frozenset(context)) in self._unstated:
            return claim in self.in_rest
        if words := self._stated_in_rest(read.statement):
            self.in_rest[claim] = words
            self.targets[claim] = replace(self.targets[claim], passive=True)
            return True
        support = read_statement(self._query, read.statement, among=context)
        if support.stance != "supported":
            self._unstated.add((claim, frozenset(context)))
        elif len(read.support.parts) == len(support.parts) == 1:
            copies = (*read.support.parts[0], *support.parts[0])
            self.claims[claim] = replace(read, support=replace(read.support, parts=(copies,)))
            self.targets[claim] = self._target(self.claims[claim])
        return support.stance == "supported"

    def comes_back(self, answer: str) -> bool:
        return any(self._recurrence.made(claim.statement, answer).made for claim in self.claims)

    def _target(self, claim: ReadClaim) -> Target:
        support = claim.support
        if support.stance != "supported":
            nearest = support.nearest if support.stance == "unsupported" else ()
            return Target(tuple((excerpt.fact,) for excerpt in nearest), passive=True)
        parts = (tuple(dict.fromkeys(excerpt.fact for excerpt in part)) for part in support.parts)
        target = Target(tuple(dict.fromkeys(parts)), value=self._value(claim), main=claim.main)
        return replace(target, links=self._links(target.facts))

    def _value(self, claim: ReadClaim) -> str | None:
        """The claim's last name or number that stands, in the same words, in each of its facts."""
        parts = claim.support.parts
        objects = [e.triple[2] for e, *_ in parts if e.triple]
        candidates = [*self._query.values(claim.statement), *objects]
        for value in reversed(candidates):
            is_changeable = swap_text(claim.statement, value, "") != claim.statement
            in_facts = any(all(mentions(e.text, value) for e in part) for part in parts)
            if is_changeable and in_facts and terms(value).isdisjoint(self._query.asked):
                return value
        return None

    def _links(self, facts: frozenset[int]) -> tuple[int, ...]:
        """The shortest way from the question's entities to these facts."""
        nodes = {node for index in facts for node in self._prepared.facts[index].nodes}
        if not nodes.isdisjoint(self._prepared.topic):
            return ()
        ways = (walk.facts for walk in self._walks if walk.nodes[-1] in nodes)
        return next((way for way in ways if len(way) <= _LONGEST_LINK), ())


def share_of_claims(prepared: PreparedQuery, claims: Sequence[ReadClaim]) -> Callable[[str], float]:
    """The value of another answer: the share of these claims that it makes."""
    made = Recurrence(prepared.query).made
    return lambda answer: fmean(bool(made(claim.statement, answer).made) for claim in claims)


def targeting(prepared: PreparedQuery, statement: str) -> PreparedQuery:
    """The query, with two answers the same when both make this claim."""
    recurrence = Recurrence(prepared.query)

    def same(first: str, second: str) -> bool:
        made = [bool(recurrence.made(statement, answer).made) for answer in (first, second)]
        return first == second or (
            all(made) if any(made) else same_answer(prepared.query, first, second)
        )

    return replace(prepared, same=same)
