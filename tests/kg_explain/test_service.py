"""Inside a service: an answer at hand, and an event loop that must go on."""

import asyncio
import time

import pytest

import kg_explain
from kg_explain import KGExplainError

pytestmark = pytest.mark.model

QUESTION, FACTS = "What is Lumo?", [("Lumo", "based in", "Ostby"), ("Lumo", "makes", "lamps")]
ANSWER = "Lumo is based in Ostby. Lumo makes ships."


@pytest.mark.parametrize("given", [{"evidence": FACTS}, {"retriever": lambda question: FACTS}])
def test_an_answer_at_hand_gives_a_table_of_claims(given):
    frame = kg_explain.explain(QUESTION, answer=ANSWER, depth="read", **given).to_frame("claim")
    assert list(frame["text"]) == ["Lumo is based in Ostby.", "Lumo makes ships."]
    assert list(frame["flagged"]) == [False, True] and frame["facts"][0] == [0]


def test_an_answer_beside_a_trace_that_has_one_is_refused():
    trace = {"question": QUESTION, "evidence": FACTS, "answer": "Ostby"}
    with pytest.raises(KGExplainError, match="Leave one out"):
        kg_explain.explain(trace=trace, answer=ANSWER, depth="read")


def test_the_loop_goes_on_and_runs_the_callers_own_coroutines():
    loops, gaps = set(), []

    async def generator(question, facts):
        loops.add(asyncio.get_running_loop())
        await asyncio.sleep(0.1)
        return "Ostby" if any(fact.object == "Ostby" for fact in facts) else "unknown"

    async def main():
        asked = kg_explain.aexplain("Where is Lumo based?", evidence=FACTS, generator=generator)
        read = kg_explain.aexplain(QUESTION, evidence=FACTS, answer=ANSWER, depth="read")
        both = asyncio.gather(asked, read)
        while not both.done():
            started = time.monotonic()
            await asyncio.sleep(0.01)
            gaps.append(time.monotonic() - started)
        return [e.verdict for e in await both], asyncio.get_running_loop()

    verdicts, loop = asyncio.run(main())
    assert (verdicts, loops) == (["grounded", "unsupported"], {loop}) and len(gaps) > 20


def test_a_cancelled_task_makes_no_further_call():
    calls = []

    def generator(question, facts):
        calls.append(facts)
        time.sleep(0.3)
        return "Ostby" if facts else "unknown"

    async def main():
        task = asyncio.create_task(
            kg_explain.aexplain(QUESTION, evidence=FACTS, generator=generator)
        )
        while not calls:
            await asyncio.sleep(0.01)
        task.cancel()

    asyncio.run(main())  # It waits for the thread.
    assert len(calls) == 1
