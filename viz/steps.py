"""What the terminal and the page say of an agent's steps, and of a claim's way through them."""

from collections.abc import Iterator

from viz.wording import Document, counted, number

_LISTED = 6


def place_of(document: Document, fact: int) -> str | None:
    """Such as "step 2, row 3"; None for a fact that no step brought."""
    for index, step in enumerate(document["steps"], 1):
        if fact in step["facts"]:
            row = f", row {step['facts'].index(fact) + 1}" if step["kind"] == "tool" else ""
            return f"step {index}{row}"
    return None


def has_model_calls(document: Document) -> bool:
    """Whether earlier model calls wrote some of the evidence."""
    return any(step["kind"] == "model" and step["facts"] for step in document["steps"])


def size(step: Document) -> str:
    """How much the step put in the last prompt."""
    if step["kind"] == "tool":
        return counted(len(step["facts"]), "row")
    return f"wrote {counted(len(step['facts']), 'passage')}"


def invented_claims(document: Document, step: Document) -> int:
    """How many unsupported claims came in at a step."""
    ends = (o["step"] for o in document["origins"] if o["outcome"] == "introduced")
    return sum(document["steps"][end] is step for end in ends)


def needs_attention(document: Document, step: Document) -> bool:
    """Whether the step made a claim up, or served nothing."""
    return bool(invented_claims(document, step) or (step["wasted"] and not step["feeds"]))


def use(document: Document, step: Document) -> str:
    """What came of a step."""
    if count := invented_claims(document, step):
        return f"{counted(count, 'unsupported claim')} started here"
    if step["claims"]:
        rest = (
            f"{counted(len(step['claims']), 'claim')} rest{'s' * (len(step['claims']) == 1)} on it"
        )
    elif step["wasted"] is False and not step["facts"]:
        rest = "the refusal rests on its empty result"
    else:
        rest = "wasted: no claim rests on it" if step["wasted"] else "no claim was traced to it"
    if step["feeds"] and not step["claims"]:
        rest = "no claim rests on it"
    feeds = ", ".join(str(later + 1) for later in step["feeds"][:_LISTED])
    joint = "and" if step["claims"] else "but"
    return f"{rest}, {joint} the query of step {feeds} uses its values" if feeds else rest


def alignment(step: Document) -> str | None:
    """The step's WARG, if it has one."""
    return None if step["warg"] is None else f"WARG {number(step['warg'])}"


def origin_of(document: Document, claim: Document) -> Document | None:
    """The claim's way back through earlier model calls, if it has one."""
    origins = document["origins"]
    return next((o for o in origins if document["claims"][o["claim"]] is claim), None)


def way_back(origin: Document) -> Iterator[tuple[str, str]]:
    """Each quotation on the way, after the words that introduce it."""
    for link in origin["links"]:
        step, source = link["step"] + 1, link["source"]
        if link["original"]:
            yield (
                f"Step {step} had it from {source['document'] if source else 'its prompt'}",
                link["text"],
            )
        else:
            yield f"Step {step} wrote", link["text"]


def why_no_original(origin: Document) -> str | None:
    """Why the way does not reach original text."""
    step = origin["step"] + 1
    return {
        "introduced": f"Step {step} introduced it. No support was found in that step's prompt.",
        "undetermined": f"The checker could not tell whether the prompt of step {step} states it.",
    }.get(origin["outcome"])
