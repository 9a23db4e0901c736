"""A proof in the terminal: what is enough, what changes the answer, and what else was seen."""

from viz import proof_wording, wording
from viz.claims import by_claim
from viz.terminal_text import Lines, fact_table, facts_of, indented, plain, quoting_line
from viz.wording import Document


def proof_lines(document: Document) -> Lines:
    """The proof of a short answer, or of a long one's main claim."""
    proof, shown = document["proof"], proof_wording.has_proof_section(document)
    if proof["overlooked"]:
        yield fact_table({proof_wording.OVERLOOKED: facts_of(document, proof["overlooked"])})
    elif shown and (reason := proof_wording.why_no_proof(document)):
        yield plain(f"No proof. {reason}")
    elif shown:
        yield from _sufficient(document)
    yield from (plain(proof_wording.hop_finding(test)) for test in proof["hop_tests"])
    if shown and not proof_wording.why_no_proof(document):
        yield from _removal(document)
    if proof["still_stated"]:
        yield plain(f"{proof_wording.STILL_STATED}: {wording.quoted(proof['still_stated'])}")
    if shown and (bare := proof_wording.without_facts(document)):
        yield plain(bare, "dim")


def _sufficient(document: Document) -> Lines:
    sufficient = document["sufficient"]
    if by_claim(document):
        main = proof_wording.main_claim(document)
        yield plain("Proof of the main claim" + (f": {wording.quoted(main)}" if main else ""))
    if sufficient is None:
        yield plain(f"No sufficient set. {wording.why_unknown(document, 'sufficient')}")
    elif sufficient:
        groups = {proof_wording.sufficient_heading(document): facts_of(document, sufficient)}
        if document["linking"]:
            groups["Linked to the question by"] = facts_of(document, document["linking"])
        yield fact_table(groups)
        if document["proof"]["sufficient_minimality"] == "cut_short":
            yield indented(wording.MINIMALITY["cut_short"], "dim")
        if said := proof_wording.with_sufficient(document):
            yield plain(said)


def _removal(document: Document) -> Lines:
    necessary, proof = document["necessary"], document["proof"]
    if necessary is None and not by_claim(document):
        yield plain(f"No necessary set. {wording.why_unknown(document, 'necessary')}", "dim")
    if not necessary:
        return
    answer, length = proof["answer_without_necessary"], 160 if by_claim(document) else 400
    change = "changes" if answer is None else f"becomes {wording.quoted(answer, length)}"
    facts = facts_of(document, necessary)
    if len(facts) == 1:
        fact = quoting_line(facts[0]).strip("“”")
        yield plain(wording.sentence(f"Remove “{fact}” and the answer {change}"))
    else:
        yield plain(f"Remove these {len(facts)} facts and the answer {change}:")
        yield from (indented(quoting_line(fact)) for fact in facts)
    if proof["necessary_minimality"] == "cut_short":
        yield indented(wording.MINIMALITY["cut_short"], "dim")
