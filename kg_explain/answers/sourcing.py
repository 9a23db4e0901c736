"""Reading a whole answer against the evidence, with no generator."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from graph_store.facts import Source
from kg_explain.answers.blocks import plain_text
from kg_explain.answers.claims import ClaimText
from kg_explain.answers.excerpts import Excerpt, text_excerpts
from kg_explain.answers.grounding import answer_values, paths_to, states_answer
from kg_explain.answers.index import ExcerptIndex
from kg_explain.answers.query import Query
from kg_explain.answers.reading import ClaimCheck, Support, last_word, repeats
from kg_explain.answers.refusals import is_pleasantry, is_refusal, offers_more, refuses
from kg_explain.answers.rows import may_follow_from_query, row_support, row_with_value
from kg_explain.answers.words import content, terms
from perturb.games.paths import named_nodes, walks_from

_CHAINS = 2
_PASSAGES = 3


@dataclass(frozen=True)
class ReadClaim:
    """A claim, the statement that it was taken for, and what the evidence says of that."""

    text: ClaimText
    statement: str
    support: Support
    main: bool = False


@dataclass(frozen=True)
class ReadAnswer:
    """An answer's claims. Refusals and pleasantries are none."""

    claims: tuple[ReadClaim, ...]
    refuses: bool = False


def read_answer(query: Query, answer: str) -> ReadAnswer:
    """Each claim of the answer, with what the evidence says of it."""
    if answer not in query.readings:
        query.readings[answer] = _read_answer(query, answer)
    found: ReadAnswer = query.readings[answer]
    return found


def _read_answer(query: Query, answer: str) -> ReadAnswer:
    texts = query.claims(answer)
    if len(texts) <= 1:
        if not texts or refuses(query, answer):
            return ReadAnswer((), refuses=True)
        bare = query.bare(answer)
        statement = query.main_statement(answer) if bare is None else query.answered(bare)
        return ReadAnswer((ReadClaim(texts[0], statement, read_short(query, answer), main=True),))
    spoken_of = query.index.terms_of(" ".join([query.question, *(t.statements[0] for t in texts)]))
    found: list[ReadClaim] = []
    opens_with_refusal = False
    for at, text in enumerate(texts):
        statement = query.index.likeliest(text.statements)
        words = answer[text.start : text.end]
        # An item of a list of names answers the question as a short answer does.
        is_sentence = words.endswith(".") and any(not w.capital for w in content(words)[1:])
        if query.bare(words) and query.bare(statement) and not is_sentence:
            support = row_support(query, statement) or read_short(query, words)
        else:
            statement, support = _best_reading(query, [statement, text.statements[0]], spoken_of)
        if support.stance != "supported" or not support.is_sure:
            if is_refusal(query, statement):
                # A lone word before a refusal, such as "Sorry.", is part of it.
                found = [c for c in found if c.support.parts or " " in c.statement]
                opens_with_refusal |= not found
                continue
            if (not found or at >= len(texts) - 2) and is_pleasantry(query, statement):
                continue
            if offers_more(query, statement, (claim.statement for claim in found)):
                continue
        if support.stance in ("unsupported", "contradicted") and (
            row := row_with_value(query, plain_text(words))
        ):
            support = Support("undetermined", nearest=(row,))
        found.append(ReadClaim(text, statement, support))
    main = query.main_index([claim.statement for claim in found])
    claims = tuple(replace(claim, main=at == main) for at, claim in enumerate(found))
    # "The year is unknown. He was born in Missoula." does say where he was born.
    on_point = (
        c for c in claims if 2 * len(query.relations & terms(c.statement)) >= len(query.relations)
    )
    answers = any(
        claim.support.stance == "supported" or query.values(claim.statement) for claim in on_point
    )
    return ReadAnswer(claims, refuses=not claims or (opens_with_refusal and not answers))


def _best_reading(
    query: Query, statements: Sequence[str], spoken_of: frozenset[str]
) -> tuple[str, Support]:
    """A pronoun's reading by the evidence, and else by grammar: the first that is supported."""
    found = []
    for statement in dict.fromkeys(statements):
        found.append((statement, read_statement(query, statement, spoken_of)))
        if found[-1][1].stance == "supported":
            return found[-1]
    return next((pair for pair in found if pair[1].stance == "contradicted"), found[-1])


def read_statement(
    query: Query,
    statement: str,
    spoken_of: frozenset[str] = frozenset(),
    among: Collection[int] | None = None,
) -> Support:
    """What these facts, or all of them, say of a sentence."""
    if repeated := row_support(query, statement, among):
        return repeated
    check = ClaimCheck(query.index, query.checker, statement, spoken_of | query.asked, among)
    support = check.read(_chains(query, statement, among))
    is_open = support.stance == "unsupported" and may_follow_from_query(query, statement)
    return replace(support, stance="undetermined") if is_open else support


def read_short(query: Query, answer: str, among: Collection[int] | None = None) -> Support:
    """What the evidence says of an answer of one claim, read together with its question."""
    excerpts = [e for e in query.index.excerpts if among is None or e.fact in among]
    values, bare = answer_values(query, answer), query.bare(answer)
    if bare is None:
        support = read_statement(query, query.main_statement(answer), among=among)
        is_open = support.stance == "undetermined" or query.leans_on_question(answer)
        if support.stance == "supported" or not is_open or len(query.values(answer)) > 1:
            return support
    paths = [next(paths_to(query, excerpts, value), ()) for value in values]
    steps = tuple(dict.fromkeys((excerpt,) for path in paths for excerpt, _ in path))
    stated = bool(steps) and states_answer(query, {e.fact for (e,) in steps}, answer)
    if bare is None:
        return Support("supported", steps) if stated else support
    if stated:
        return Support("supported", steps)
    is_named = not values or any(terms(v) <= e.terms for e in excerpts for v in values)
    if not query.rules_only:
        support = read_statement(query, query.answered(bare), among=among)
        if support.stance != "unsupported" or (terms(bare) - query.asked and values):
            return support
    is_absent = not is_named and not any(value.isdigit() for value in values)
    return Support("unsupported" if is_absent else "undetermined")


def source_of(query: Query, excerpt: Excerpt, *, follow: bool) -> Source | None:
    """Where an excerpt's fact came from; if asked, with the passage's sentence that states it."""
    fact = query.facts[excerpt.fact]
    passages = [s for s in fact.sources if s.passage and follow and fact.kind != "passage"]
    for source in passages[:_PASSAGES]:
        index = ExcerptIndex(text_excerpts(0, source.passage or ""))
        if excerpt.triple:
            # The triple was drawn from this passage, so the sentence that names its ends will do.
            ends = [terms(last_word(end.replace("_", " "))) for end in excerpt.triple[::2]]
            naming = (e for e in index.ranked(excerpt.terms) if ends[1] <= e.terms)
            found = [e for e in naming if ends[0] <= terms(index.premise([e], excerpt.text))][:1]
        elif query.rules_only:
            found = [e for e in index.excerpts if repeats(e.text, excerpt.text)][:1]
        else:
            check = ClaimCheck(index, query.checker, excerpt.text)
            found = [part[0] for part in check.read(copies=False).parts]
        if found:
            return replace(source, passage=" … ".join(e.text for e in found))
    return next((replace(source, passage=None) for source in fact.sources), None)


def _chains(query: Query, claim: str, among: Collection[int] | None) -> Iterator[Sequence[Excerpt]]:
    """Paths of triples between entities that the claim names, through others that it does not."""
    triples = [e for e in query.index.excerpts if e.triple and (among is None or e.fact in among)]
    facts = [query.facts[excerpt.fact] for excerpt in triples]
    named = named_nodes(facts, claim).keys()
    walks = walks_from(facts, {*named, *query.topic}) if named else []
    joining = (
        [triples[at] for at in walk.facts]
        for walk in walks
        if len(walk.facts) > 1 and walk.nodes[-1] in named and named.isdisjoint(walk.nodes[1:-1])
    )
    wanted = query.index.terms_of(claim)
    ranked = sorted(joining, key=lambda chain: (-query.index.coverage(wanted, chain), len(chain)))
    yield from ranked[:_CHAINS]
