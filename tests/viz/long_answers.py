"""Documents of answers with several claims, whose every part is known."""

import json

from graph_store.facts import Source, make_fact, make_passage
from tests.viz.documents import LEVELS, changed, evidence, quick

ANSWER = """<think>The user wants a *summary* of the mill.</think>
## Veltrano Mills

Veltrano Mills is a **textile maker. It was founded** in 1902 [1]. It once supplied sails to the
Danish navy [7].

- Its owner is based in *Drevenmoor* [2].
- It employs 240 people &amp; 3 dogs.
- Linen is woven from flax.

| Site | Opened |
|:--|--:|
| North shed | 1911 |

Its `Type_B` looms may be the oldest in use. See [the register](https://example.org/register).
"""
HISTORY = (
    "Chapter two. Much has been written of the valley and its weather. " * 6
    + "The mill opened in 1874, beside the weir. The north shed followed in 1911."
)
CHECKER = {"kind": "local", "name": "an/entailment-model"}


def mill_facts(count=200):
    """Eight facts that matter, then edges, descriptions and passages as LightRAG writes them."""
    register = [Source("register.csv", "row 4", "Caldra bought the mill. It kept the name.")]
    about = json.dumps({"entity": "Veltrano Mills", "description": "It is a textile maker."})
    facts = [
        make_fact("Veltrano Mills", "description", about, text=about, kind="description"),
        make_passage(HISTORY, sources=[Source("history.pdf", "p. 2")]),
        make_fact("Veltrano Mills", "owned by", "Caldra", sources=register),
        make_fact("Caldra", "seat", "Drevenmoor", sources=[Source("register.csv", "row 9")]),
        make_fact("Veltrano Mills", "employees", "240", sources=[Source("staff.csv")]),
        make_fact("Veltrano Mills", "employees", "310", sources=[Source("press.md")]),
        make_fact("Linen", "made from", "flax"),
        make_fact("Veltrano Mills", "product", "canvas", sources=[Source("catalogue.md")]),
    ]
    for n in range(len(facts), count):
        name, words = f"Village {n // 3}", f"Village {n // 3} holds market number {n}. " * 8
        line = json.dumps({"entity": name, "description": words})
        keywords = "trade,commerce,regional history,seasonal markets,local economy"
        facts.append(
            [
                make_fact(name, keywords, f"Village {n // 9}", text=line),
                make_fact(name, "description", line, text=line, kind="description"),
                make_passage(json.dumps({"reference_id": "3", "content": words * 9})),
            ][n % 3]
        )
    return facts


def excerpt(fact, text, stance="states", **more):
    return {"fact": fact, "text": text, "stance": stance, **more}


def claim(answer, text, verdict, *excerpts, statement=None, **more):
    wanted = "contradicts" if verdict == "contradicted" else "states"
    bearing = [e for e in excerpts if e["stance"] == wanted]
    return {
        "text": text,
        "start": answer.index(text),
        "end": answer.index(text) + len(text),
        "statement": statement or text,
        "main": False,
        "verdict": verdict,
        "reason": f"The reason why it is {verdict}.",
        "facts": [e["fact"] for e in bearing],
        "quotes": [e["text"] for e in bearing],
        "excerpts": excerpts,
    } | more


def counts(made_with, runs_with, made_without, runs_without, **more):
    return {
        "with_facts": {"made": made_with, "runs": runs_with},
        "without_facts": {"made": made_without, "runs": runs_without},
        "whole_prompt": True,
    } | more


def mill_claims():
    said = {"entry": 0, "whole_prompt": False}
    source = {"document": "register.csv", "locator": "row 4", "passage": "Caldra bought the mill."}
    swapped = counts(
        *(5, 6, 0, 4),
        whole_prompt=False,
        swaps=[{"fact": 3, "old": "Drevenmoor", "new": "Sund", "followed": True}],
        runs=[
            said | {"condition": "kept", "made": True, "said": "Caldra sits in Drevenmoor."},
            said | {"condition": "swapped", "made": False, "said": "Its owner is in **Sund**."},
        ],
    )
    return [
        claim(
            *(ANSWER, "Veltrano Mills is a **textile maker.", "grounded"),
            excerpt(0, "It is a textile maker."),
            statement="Veltrano Mills is a textile maker.",
            main=True,
            test=counts(6, 6, 0, 3),
        ),
        claim(
            *(ANSWER, "It was founded** in 1902", "contradicted"),
            excerpt(1, "The mill opened in 1874, beside the weir.", "contradicts"),
            statement="Veltrano Mills was founded in 1902.",
            citations=[{"marker": "[1]", "facts": [1], "supports": False}],
        ),
        claim(
            *(ANSWER, "It once supplied sails to the\nDanish navy", "unsupported"),
            excerpt(9, "Village 3 holds market number 9.", "nearest"),
            statement="Veltrano Mills once supplied sails to the Danish navy.",
            citations=[{"marker": "7", "facts": [], "supports": False}],
            triggered_by=[7],
        ),
        claim(
            *(ANSWER, "Its owner is based in *Drevenmoor*", "grounded"),
            excerpt(2, "Veltrano Mills owned by Caldra", source=source),
            excerpt(3, "Caldra seat Drevenmoor", part=1),
            statement="The owner of Veltrano Mills is based in Drevenmoor.",
            path=[2, 3],
            citations=[{"marker": "[2]", "facts": [2, 3], "supports": True}],
            test=swapped,
        ),
        claim(
            *(ANSWER, "It employs 240 people &amp; 3 dogs.", "supported"),
            excerpt(4, "Veltrano Mills employees 240"),
            excerpt(5, "Veltrano Mills employees 310", "contradicts"),
            statement="Veltrano Mills employs 240 people.",
        ),
        claim(
            *(ANSWER, "Linen is woven from flax.", "memory"),
            excerpt(6, "Linen made from flax"),
            test=counts(4, 4, 3, 3),
        ),
        claim(
            *(ANSWER, "North shed | 1911", "supported"),
            excerpt(1, "The north shed followed in 1911."),
            excerpt(0, "A copy: the shed dates from 1911."),
            statement="The north shed opened in 1911.",
            linking=[2],
        ),
        claim(ANSWER, "Its `Type_B` looms may be the oldest in use.", "undetermined"),
    ]


def mill(answer=ANSWER, claims=None, facts=None, **changes):
    """Depth standard: reliance, and no influence."""
    facts, claims = facts or mill_facts(), claims or mill_claims()
    shares = [0.125, 0, 0.0625, 0.25] + [0] * (len(facts) - 4)
    units = [
        {"id": fact.id, "label": fact.text, "facts": [i], "influence": None, "reliance": share}
        | {"role": "aligned" if share else "unused"}
        for i, (fact, share) in enumerate(zip(facts, shares, strict=True))
    ]
    node = {"id": "Caldra", "label": "Caldra", "facts": [2, 3], "influence": None, "reliance": 0.3}
    scores = {"method": "claims", "status": "estimated"}
    document = quick(
        facts,
        question="Tell me about Veltrano Mills.",
        answer=answer,
        verdict="unsupported",
        claims=claims,
        **dict.fromkeys(("sufficient", "linking", "necessary")),
        proof={"reason": "The evidence does not state every claim."},
        evidence=[e | {"reliance": s} for e, s in zip(evidence(facts), shares, strict=True)],
        question_entities=[{"id": "Veltrano Mills", "label": "Veltrano Mills"}],
        levels={"value": "claims", "edge": scores | {"units": units}}
        | {"node": scores | {"units": [node]}},
        alignment={"edge": {"warg": 0.42}, "node": {"warg": 0.1}, "path": {"reason": "no paths"}},
        setup={"depth": "standard", "budget": 24, "checker": CHECKER},
        ledger={"entries": [{"facts": [0]}]},
        cost={"calls": 14, "tokens": 93_400, "input_tokens": 90_000, "output_tokens": 3_400}
        | {"estimated": True, "money": 0.0312, "checker_tokens": 5_000},
    )
    return changed(document, **changes)


def read(document):
    """The same answer at depth read."""
    verdicts = {"grounded": "supported", "memory": "supported"}
    return changed(
        document,
        claims=[
            c
            | {"verdict": verdicts.get(c["verdict"], c["verdict"])}
            | {"test": None, "linking": [], "triggered_by": []}
            for c in document["claims"]
        ],
        evidence=[fact | {"reliance": None} for fact in document["evidence"]],
        levels=dict.fromkeys(("value", *LEVELS)),
        alignment={level: {} for level in LEVELS},
        proof={"search": None},
        setup={"depth": "read", "budget": 0, "generator": None},
        ledger={"entries": []},
        cost={"calls": 0, "tokens": 0, "money": None, "checker_tokens": 0},
    )


def essay(count, facts=None):
    """So many long claims: the mill's verdicts in turn, then grounded ones."""
    patterns = mill_claims()
    texts = [f"Statement {n} runs on {'and on ' * 14}to its end." for n in range(count)]
    answer = " ".join(texts)
    return mill(
        answer,
        [
            patterns[n if n < len(patterns) else 3]
            | {"text": text, "statement": text, "start": answer.index(text)}
            | {"end": answer.index(text) + len(text)}
            for n, text in enumerate(texts)
        ],
        facts,
    )


def with_text_in_every_claim(text):
    """Every string of a claim that a user or a model can set holds `text`."""
    source = {"document": text, "locator": text, "passage": f"{text} too"}
    run = {"entry": 0, "condition": "swapped", "whole_prompt": True, "made": False, "said": text}
    test = counts(1, 1, 0, 1, swaps=[{"fact": 0, "old": text, "new": text, "followed": True}])
    answer = f"One {text}\n\nTwo {text}"
    more = {"reason": text, "test": test | {"runs": [run]}, "linking": [1], "triggered_by": [2]}
    more["citations"] = [{"marker": text, "facts": [], "supports": False}]
    stances = ("states", "contradicts", "nearest")
    found = [excerpt(i, text, stance, source=source) for i, stance in enumerate(stances)]
    return mill(
        answer,
        [
            claim(answer, f"One {text}", "grounded", *found, path=[0, 1], **more),
            claim(answer, f"Two {text}", "undetermined", *found, **more),
        ],
        [make_fact(f"{text} {i}", text, f"{text} {i + 1}") for i in range(4)],
        setup={"checker": {"kind": "hosted", "name": text}},
    )


def short(**changes):
    """One claim, proved by the last sentences of a long passage."""
    stated = excerpt(1, "The mill opened in 1874, beside the weir.")
    document = quick(
        mill_facts(8),
        question="When did the mill open?",
        answer="1874",
        claims=[claim("1874", "1874", "grounded", stated, statement="The mill opened in 1874.")],
        sufficient=[1],
        necessary=[1],
    )
    return changed(document, **changes)
