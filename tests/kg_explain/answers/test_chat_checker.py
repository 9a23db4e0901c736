"""A chat model as the checker: its word counts only with a quote that the text holds."""

import pytest

import kg_explain
from graph_store.errors import InputError, ServiceError
from kg_explain.answers.chat_checker import ChatChecker
from kg_explain.answers.checker import Judgement
from kg_explain.generators.hosted import HostedModel
from tests.chat_server import ChatServer, chat, error

TEXT = 'David Lynch, who made "Dune", first saw the light of day in Missoula, Montana.'
CLAIM = "David Lynch is a native of Missoula."
STATES, CONTRADICTS, NEITHER = Judgement(1, 0), Judgement(0, 1), Judgement(0, 0)


@pytest.mark.parametrize(
    ("reply", "judgement"),
    [
        (chat("STATES: first saw the light of day in Missoula"), STATES),
        (chat('**States:** "David Lynch … in Missoula."'), STATES),
        (chat("Verdict: STATES: “light of day in Missoula” (an idiom for birth)"), STATES),
        (chat('STATES:\n"Lynch, who made "Dune", first saw"\n\nSo it does.'), STATES),
        (chat("<think>NEITHER?</think>\nCONTRADICTS: in Missoula, Montana"), CONTRADICTS),
        (chat("NEITHER"), NEITHER),
        (chat("STATES: David Lynch is a native of Missoula."), None),
        (chat('STATES: "David Lynch" and "a native of Missoula"'), None),
        (chat("CONTRADICTS: David Lynch ... in Burbank"), None),
        (chat("STATES"), None),
        (chat("STATES: the"), None),
        (chat("STATES, CONTRADICTS or NEITHER: in Missoula"), None),
        (chat("It never states: in Missoula"), None),
        (chat("<think>STATES: in Missoula", finish="length"), None),
        (error(400, code="content_filter"), None),
    ],
)
def test_replies_as_models_write_them(reply, judgement):
    with ChatServer(script=lambda request: reply) as server:
        assert ChatChecker(HostedModel(server.url, "judge")).judge([(TEXT, CLAIM)]) == [judgement]


def read(server, **options):
    trace = {"question": "Who is David Lynch?", "evidence": [TEXT], "answer": CLAIM}
    return kg_explain.explain(trace=trace, depth="read", checker_url=server.url, **options)


def test_a_quoted_verdict_decides_a_claim_and_is_paid_for_once():
    def judge(prompt):
        text, _, claim = prompt.partition("Claim:")
        is_stated = "light of day in Missoula" in text and CLAIM in claim
        return "STATES: light of day in Missoula" if is_stated else "NEITHER"

    with ChatServer(answer=judge) as server:
        e, again = read(server), read(server)
        assert kg_explain.verify(e, checker_url=server.url)
        with pytest.raises(InputError, match="--checker-url"):
            kg_explain.verify(e)
    assert [(claim.verdict, claim.facts) for claim in e.claims] == [("supported", [0])]
    assert (e.setup.checker.kind, e.setup.checker.name) == ("hosted", "scripted")
    assert (e.cost.checker_tokens > 50, again.cost.checker_tokens) == (True, 0)
    assert again.claims == e.claims
    assert server.url not in str(e.to_dict())


def test_an_invented_quote_decides_nothing():
    with ChatServer(answer=lambda prompt: "STATES: Lynch was born in Missoula") as server:
        e = read(server)
    assert [claim.verdict for claim in e.claims] == ["undetermined"]
    assert any("quoted words that are not in the text" in note for note in e.notes)


def test_its_failures_name_its_own_options():
    with ChatServer() as server:
        server.models.append("other")
        with pytest.raises(InputError, match=r"Name one with --checker\."):
            read(server)
        server.script = lambda request: error(404)
        with pytest.raises(ServiceError, match="Check --checker, and that --checker-url"):
            read(server, checker="gone")
