"""A hosted model against a scripted server: its faults, its scores and its limits."""

import json
import random
import re
import traceback

import pytest

import kg_explain
from graph_store.errors import InputError, ServiceError
from kg_explain.generators.hosted import HostedModel
from kg_explain.generators.hosted.meter import TokenMeter
from kg_explain.generators.messages import Message
from tests.chat_server import ChatServer, chat, error, explain, in_turn
from tests.films import CHAIN, EVIDENCE

KEY = "made-up-test-key"
HELLO = (Message("user", "Hello"),)


def ask(server, **options):
    return HostedModel(server.url, "scripted", **options).generate([HELLO])[0]


def probes(server):
    return [r for r in server.requests if "echo" in r.body or "prompt_logprobs" in r.body]


def test_a_server_that_only_generates_is_explained_with_its_own_token_counts():
    with ChatServer() as server:
        e = explain(server, depth="quick")
    assert (e.answer, e.verdict, e.sufficient) == ("Missoula", "grounded", CHAIN)
    assert (e.cost.calls, e.cost.tokens) == (len(server.requests), server.tokens)
    assert not probes(server)
    assert not e.notes
    assert {request.body["temperature"] for request in server.requests} == {0}


def test_concurrency_is_used_and_bounded():
    with ChatServer(script=lambda request: server.closing.wait(0.03)) as server:
        explain(server, concurrency=3)
    assert 1 < server.most_at_once <= 3


def test_passing_faults_are_retried():
    with ChatServer(script=in_turn(error(429), error(500), error(503))) as server:
        assert ask(server).text == "Los Angeles"
    assert len(server.requests) == 4


@pytest.mark.parametrize(
    ("reply", "requests", "said"),
    [
        (error(500), 4, "answered 500"),
        (error(429), 9, "Lower --concurrency"),
        (error(429, code="insufficient_quota"), 1, "quota there is used up"),
        (error(401, f"Incorrect API key: {KEY}."), 1, "Set OPENAI_API_KEY"),
        (error(404), 1, "Check --model"),
        (error(400, "max_tokens exceeds the context length"), 1, "Enlarge the server's window"),
        ((200, "<html>", {}), 1, "did not answer as an OpenAI server"),
        ((200, "<html>", {"content-type": "text/html"}), 1, "did not answer as an OpenAI server"),
        ((200, {"choices": []}, {}), 4, "sent no answer"),
        ((200, {"error": {"message": f"No {KEY}"}}, {}), 4, "sent no answer"),
        (chat("Miss", finish="error"), 4, "sent no answer"),
        ((200, {"id": "x"}, {}), 1, "sent no answer"),
        (error(429, **{"retry-after-ms": "3600000"}), 1, "a pause of 3600 s"),
    ],
)
def test_a_lasting_fault_is_one_line_without_the_key(reply, requests, said, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with ChatServer(script=lambda r: reply) as server, pytest.raises(ServiceError) as caught:
        ask(server)
    assert said in str(caught.value)
    assert "\n" not in str(caught.value)
    assert KEY not in "".join(traceback.format_exception(caught.value))
    assert [r.headers["authorization"] for r in server.requests] == [f"Bearer {KEY}"] * requests


def test_a_hang_times_out(monkeypatch):
    monkeypatch.setattr("kg_explain.generators.hosted.retries._RETRIES", 1)
    hanging = ChatServer(script=lambda request: hanging.closing.wait() and None)
    with hanging, pytest.raises(ServiceError, match=r"within 0\.2 seconds"):
        ask(hanging, timeout=0.2)
    assert len(hanging.requests) == 2


def test_a_failed_ablation_fails_the_run():
    failing = ChatServer(script=lambda r: None if "Missoula" in r.prompt else error(500))
    with failing, pytest.raises(ServiceError):
        explain(failing)


def test_newer_models_get_the_parameters_that_they_take():
    def strict(request):
        if "max_tokens" in request.body:
            return error(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'.")
        return (
            error(400, "'temperature' does not support 0.")
            if "temperature" in request.body
            else None
        )

    with ChatServer(script=strict) as server:
        model = HostedModel(server.url, "scripted", max_new_tokens=9)
        model.generate([HELLO, HELLO])
    assert len(server.requests) == 4
    assert server.requests[-1].body["max_completion_tokens"] == 9


@pytest.mark.parametrize(
    "reply",
    [
        chat(""),
        chat(None),
        chat(None, refusal="I'm sorry, I can't help with that."),
        chat(None, refusal="Policy 7 applies."),
        chat("Miss", finish="content_filter"),
        chat(None, finish="tool_calls", tool_calls=[{"id": "1"}]),
    ],
)
def test_no_answer_is_an_abstention_on_the_whole_prompt_and_is_reported_on_an_ablation(reply):
    with ChatServer(script=lambda request: reply) as server:
        assert explain(server, depth="quick").verdict == "abstained"
    with ChatServer(script=lambda r: None if "Missoula" in r.prompt else reply) as server:
        notes = explain(server, depth="quick").notes
    assert any("counted as no answer" in note for note in notes)


def test_a_passing_empty_reply_changes_nothing_and_is_not_cached():
    def empty_at_first(request):
        return chat("") if [r.prompt for r in server.requests].count(request.prompt) == 1 else None

    with ChatServer(script=empty_at_first) as server:
        e = explain(server, depth="quick", concurrency=1, budget=5)
        server.script = None
        again = explain(server, depth="quick")
    assert e.answer == "Missoula"
    assert all(all(entry.answers) for run in (e, again) for entry in run.ledger.entries)
    assert (again.sufficient, again.notes) == (CHAIN, [])


@pytest.mark.parametrize(
    ("scores", "template", "value"),
    [
        ("prompt_logprobs", 3, "log_probability"),
        ("echo", 0, "log_probability"),
        ("echo", 3, "similarity"),  # Echo would score another prompt than chat reads.
        (None, 0, "similarity"),  # Echo is ignored, with status 200.
    ],
)
def test_scores_are_used_only_if_they_are_of_the_chat_prompt(scores, template, value):
    with ChatServer(scores=scores, template=template) as server:
        e = explain(server)
        assert e.cost.tokens == server.tokens
        assert len(probes(server)) == 1 or value == "log_probability"
        server.requests.clear()
        again = explain(server)
        assert len(server.requests) == again.proof.noise.repeats
        assert kg_explain.verify(e, base_url=server.url)
    each = 3.0 if value == "log_probability" else 0.5
    assert e.levels.value == again.levels.value == value
    assert [f.influence for f in e.evidence] == pytest.approx([each, 0, 0, each, 0], abs=0.05)


@pytest.mark.parametrize("scores", [None, "prompt_logprobs"])
@pytest.mark.parametrize(("depth", "budget"), [("standard", 1), ("standard", 32), ("deep", 70)])
def test_the_server_sees_no_more_requests_than_the_budget(scores, depth, budget):
    evidence = [*EVIDENCE, *((f"Film {n}", "genre", "drama") for n in range(5))]
    with ChatServer(scores=scores) as server:
        e = explain(server, evidence=evidence, depth=depth, budget=budget)
        assert len(server.requests) <= budget
        assert kg_explain.verify(e, base_url=server.url)
    assert budget < 70 or e.levels.value == ("log_probability" if scores else "similarity")


@pytest.mark.parametrize("scores", [None, "prompt_logprobs"])
def test_the_token_cap_holds_wherever_it_falls(scores):
    with ChatServer(scores=scores) as server:
        for cap in range(450, 2400, 330):
            server.tokens = 0
            explain(server, token_cap=cap, max_new_tokens=4, depth="deep", cache=False)
            assert 0 < server.tokens <= cap


def test_the_token_bound_holds_for_text_far_denser_than_what_was_counted():
    def count(prompt):
        return 20 + len(re.findall(r"[a-z]+|\S", prompt[0].content))

    chance, meter = random.Random(0), TokenMeter()
    words = ["director", "painter", "birthplace", "1946-01-20", "東京", "a"]
    for size in range(1, 200):
        prompt = (Message("user", " ".join(chance.choices(words[: 1 + size // 35], k=size % 40))),)
        assert meter.most(prompt) >= count(prompt)
        meter.record(prompt, count(prompt))
    fresh = TokenMeter()
    fresh.record(prompt, count(prompt))
    assert fresh.most(prompt) == count(prompt)


def test_the_only_model_needs_no_name():
    with ChatServer() as server:
        assert explain(server, model=None, depth="quick").setup.generator.name == "scripted"
        server.models.append("other")
        with pytest.raises(InputError, match=r"scripted, other\. Name one with --model"):
            explain(server, model=None)


def test_nothing_goes_to_a_server_that_was_not_named(monkeypatch):
    with ChatServer() as other, ChatServer() as named:
        monkeypatch.setenv("OPENAI_BASE_URL", other.url)
        monkeypatch.setenv("http_proxy", other.url.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", "")
        ask(named)
        named.script = lambda request: (307, {}, {"location": f"{other.url}/chat/completions"})
        with pytest.raises(ServiceError, match="redirects"):
            ask(named)
    assert other.requests == []


def test_credentials_in_the_address_are_sent_but_never_kept():
    with ChatServer() as server:
        url = server.url.replace("//", "//ann:open%20sesame@") + "?code=sesame"
        e = explain(server, base_url=url, depth="quick")
    assert server.requests[0].headers["authorization"] == "Basic YW5uOm9wZW4gc2VzYW1l"
    assert server.requests[0].path == "/v1/chat/completions?code=sesame"
    assert "sesame" not in json.dumps([e.to_dict(), HostedModel(url, "scripted").identity])


def test_the_cache_tells_servers_apart():
    with ChatServer() as first, ChatServer(answer=lambda prompt: "Paris") as second:
        assert [explain(s, budget=1).answer for s in (first, second)] == ["Missoula", "Paris"]


@pytest.mark.parametrize("address", ["localhost:8000", "ftp://localhost", "http://", ""])
def test_a_bad_address_is_bad_input(address):
    with pytest.raises(InputError, match="--base-url"):
        HostedModel(address, "scripted")
