"""A server that cuts a prompt to its window and still answers with status 200."""

import random
import re

import pytest

import kg_explain
from graph_store.facts import make_passage
from kg_explain.generators.cut_prompts import Counted, probe, sign_of_cut
from tests.chat_server import ChatServer, explain
from tests.films import EVIDENCE, QUESTION
from tests.word_model import reads_chain


def is_cut(explanation):
    return any("cut the prompt" in note for note in explanation.notes)


def essay(prompt):
    directed = "Ronnie Rocket was directed by David Lynch. " * (
        "director" in prompt.split("\n\n")[1]
    )
    born = "David Lynch was born in Missoula." * ("Missoula" in prompt)
    return directed + born or "I do not know."


@pytest.mark.parametrize("depth", ["quick", "standard"])
@pytest.mark.parametrize(
    "answer",
    [reads_chain, lambda prompt: "Paris", lambda prompt: "I do not know.", essay],
    ids=["short", "memory", "refusal", "claims"],
)
def test_a_cut_is_noticed_also_from_the_cache_and_only_where_there_is_one(depth, answer):
    with ChatServer(answer=answer) as server:
        whole = explain(server, depth=depth, cache=False)
        assert not is_cut(whole)
        assert (len(whole.claims) > 1) == (answer is essay)
        longest = max(len(request.prompt.split()) for request in server.requests) + server.template
    for window in (8, longest - 12, longest - 6):
        with ChatServer(answer=answer, window=window) as server:
            assert [is_cut(explain(server, depth=depth)) for _ in range(2)] == [True, True], window


def test_a_logged_answer_of_several_claims_and_an_audit(tmp_path):
    logged = "Ronnie Rocket was directed by David Lynch. David Lynch was born in Missoula."
    trace = {"question": QUESTION, "evidence": EVIDENCE, "answer": logged}
    with ChatServer(answer=lambda prompt: "Pears are sweet. Plums are sour.", window=36) as server:
        options = {
            "model": "scripted",
            "base_url": server.url,
            "checker": "local",
            "depth": "quick",
        }
        e = kg_explain.explain(trace=trace, **options)
        summary = kg_explain.audit(traces=[trace], out=tmp_path, **options)
    assert (e.verdict, is_cut(e)) == ("unstable", True)
    assert "LightRAG" not in e.proof.reason
    assert summary["findings"][0]["title"] == "The server cuts the prompt"


def test_text_of_any_density_raises_no_false_alarm_and_a_cut_by_a_third_is_found():
    chance, found, probes = random.Random(0), 0, 0
    kinds = [["the", "film", "was", "directed"], ["1946-01-20", "Q4223,17"], ["東京都に生まれた。"]]
    for _ in range(200):
        words = (chance.choices(chance.choice(kinds), k=chance.randint(4, 90)) for _ in range(12))
        facts = [make_passage(f"{n} {' '.join(some)}") for n, some in enumerate(words)]

        def counted(kept, window=10**9):
            text = "Answer from these facts.\n" + "\n".join(fact.text for fact in kept)
            tokens = min(window, 9 + len(re.findall(r"[a-z]+|\S", text)))
            return Counted(frozenset(kept), tokens, len(text.split()), len(text.encode()), None)

        sent = [facts, [], *(chance.sample(facts, chance.randint(1, 6)) for _ in range(5))]
        for window in (10**9, 2 * counted(facts).tokens // 3):
            prompts = [counted(kept, window) for kept in sent]
            if (kept := probe(prompts, facts)) is not None:
                prompts.append(counted(kept, window))
                probes += window == 10**9
            assert window < 10**9 or sign_of_cut(prompts) is None
            found += sign_of_cut(prompts) is not None
    assert found == 200
    assert probes < 110  # The other counts often tell, and then no call is spent.
