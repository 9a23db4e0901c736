"""All that is known of earlier formats. Each later one only added fields."""

from dataclasses import replace

from kg_explain.document.explanation import Explanation
from kg_explain.document.fields import FORMAT_VERSION
from kg_explain.document.proof import search_for

_NOT_SAVED = "An earlier version did not save this. Explain the question again."
_EARLIER_CHECKER = "An earlier checker read the answer. Explain the question again."


def migrated(stored: Explanation) -> Explanation:
    """The explanation in today's format. Its verdicts stand."""
    for upgrade in (_from_format_1, _from_format_2)[stored.format_version - 1 :]:
        stored = upgrade(stored)
    return stored.model_copy(update={"format_version": FORMAT_VERSION})


def _from_format_1(old: Explanation) -> Explanation:
    added = ("claims", "evidence.reliance", "cost.input_tokens", "cost.output_tokens")
    # The option was not recorded, but the evidence shows what it did.
    behind = {s.passage for fact in old.evidence if fact.kind != "passage" for s in fact.sources}
    passages = any(fact.kind == "passage" and fact.text in behind for fact in old.evidence)
    setup = old.setup.model_copy(update={"passages": passages})
    unknown = dict.fromkeys(added, _NOT_SAVED) | old.unknown
    return old.model_copy(update={"unknown": unknown, "setup": setup})


def _from_format_2(old: Explanation) -> Explanation:
    search = search_for(
        len(old.claims),
        refuses=old.verdict == "abstained",
        compares_whole=old.setup.sameness != "auto",
    )
    proof = replace(old.proof, search=None if old.setup.depth == "read" else search)
    unknown = dict.fromkeys(("asides", "claims.basis"), _EARLIER_CHECKER) | old.unknown
    unknown |= dict.fromkeys(("warnings", "claims.warnings", "minimal_context"), _NOT_SAVED)
    return old.model_copy(update={"proof": proof, "unknown": unknown})
