"""The habits of particular services, each played by the scripted server."""

import json
import threading
import time
import traceback
from email.utils import formatdate

import pytest

import kg_explain
from graph_store.errors import InputError, ServiceError
from graph_store.facts import make_passage
from kg_explain.generators.hosted import HostedModel
from kg_explain.generators.hosted.oracle import HostedOracle
from kg_explain.generators.template import Template
from tests.chat_server import ChatServer, chat, error, explain, in_turn
from tests.films import CHAIN, EVIDENCE, QUESTION
from tests.word_model import reads_chain


def noted(explanation, words):
    return any(words in note for note in explanation.notes)


def answers(explanation):
    return {answer for entry in explanation.ledger.entries for answer in entry.answers}


def on_one_subset(reply):
    """Only the prompt with no facts gets this reply."""
    return lambda r: None if any(fact[2] in r.prompt for fact in EVIDENCE) else reply


@pytest.mark.parametrize("thought", ["<think>Burbank?</think>\n", "Burbank?\n</think>\n\n"])
def test_reasoning_is_no_part_of_the_answer(thought):
    with ChatServer(answer=lambda prompt: thought + reads_chain(prompt)) as server:
        e = explain(server, depth="quick")
    assert (answers(e), e.sufficient) == ({"Missoula", "Los Angeles"}, CHAIN)


@pytest.mark.parametrize(
    "overrun",
    [
        chat("<think>Burbank, or", finish="length"),
        chat("Burbank, or", finish="length"),
        chat(None, finish="length", reasoning_content="Burbank, or"),
    ],
)
def test_one_overlong_reasoning_neither_ends_the_run_nor_is_an_answer(overrun):
    def answer(prompt):
        return f"Hm.</think>{reads_chain(prompt)}"

    with ChatServer(answer=answer, script=on_one_subset(overrun)) as server:
        e = explain(server)
    assert (answers(e), e.sufficient) == ({"Missoula", "Los Angeles", ""}, CHAIN)
    assert noted(e, "For 1 of the prompts the model spent all its tokens on reasoning")


def test_a_limit_too_low_for_any_answer_stops_the_run_at_once():
    overrun = chat("<think>Let me see", finish="length")
    with ChatServer(script=lambda r: overrun) as server, pytest.raises(ServiceError) as caught:
        explain(server)
    assert "Raise --max-new-tokens" in str(caught.value)
    assert len(server.requests) == 2


def test_extra_fields_are_sent_recorded_and_part_of_the_cache_key():
    def answer(request):
        return chat(request.body.get("reasoning_effort", "none"))

    low = {"reasoning_effort": "low", "temperature": None}
    with ChatServer(script=answer) as server:
        bodies = [None, json.dumps(low), {"reasoning_effort": "high"}, dict(reversed(low.items()))]
        runs = [explain(server, budget=1, extra_body=body) for body in bodies]
    assert [e.answer for e in runs] == ["none", "low", "high", "low"]
    assert ["temperature" in request.body for request in server.requests] == [True, False, True]
    assert runs[1].to_dict()["setup"]["extra_body"] == low
    plain = {"name": "m", "server": server.url, "max_new_tokens": 512}
    assert HostedModel(server.url, "m").identity == plain  # As in the keys of existing caches.


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("{effort: low}", "give a JSON object"),
        ('{"top_p": NaN}', "give a JSON object"),
        ("[1]", "valid dictionary"),
        ('{"max_tokens": 9}', "Use --max-new-tokens"),
        ('{"stream": true}', "cannot set stream"),
    ],
)
def test_bad_extra_fields_are_refused(body, said):
    with ChatServer() as server, pytest.raises(InputError, match=said):
        explain(server, extra_body=body)
    assert server.requests == []


def test_extra_fields_need_a_server():
    with pytest.raises(InputError, match="--base-url"):
        kg_explain.explain(QUESTION, evidence=EVIDENCE, extra_body={"top_k": 1})


def gemini(quota):
    details = [{"violations": [{"quotaId": quota}]}, {"retryDelay": "26s"}]
    said = {"code": 429, "message": "You exceeded your current quota.", "details": details}
    return 429, [{"error": said}], {}


def test_geminis_limit_for_a_minute_is_waited_out_but_not_that_for_a_day(slept, caplog):
    with ChatServer(script=in_turn(gemini("GenerateRequestsPerMinutePerProject"))) as server:
        assert explain(server, budget=1).answer == "Missoula"
        server.script = lambda request: gemini("GenerateRequestsPerDayPerProject")
        with pytest.raises(ServiceError, match="quota there is used up"):
            explain(server, cache=False)
    assert (sum(slept), len(server.requests)) == (26, 3)
    assert "429 (You exceeded your current quota). Retry 1 of 8 in 26 s." in caplog.text


@pytest.mark.parametrize("header", [None, "0", "1", "-5", "soon", "date"])
def test_a_limit_for_a_minute_is_outlasted_whatever_delay_it_names(slept, header):
    header = formatdate(time.time() + 30, usegmt=True) if header == "date" else header
    limited = 429, {"error": "Too many requests"}, {"retry-after": header} if header else {}
    with ChatServer(script=lambda request: limited if sum(slept) < 60 else None) as server:
        assert explain(server, budget=1).answer == "Missoula"
    assert sum(slept) < 125


@pytest.mark.timeout(30)
def test_a_run_that_fails_does_not_sit_out_its_other_waits(monkeypatch):
    monkeypatch.setattr("kg_explain.generators.hosted.retries.sleep", time.sleep)
    is_waiting = threading.Event()

    def script(request):
        if "Early" in request.prompt:
            is_waiting.set()
            return error(429, **{"retry-after-ms": "100000"})
        is_waiting.wait()
        return error(401)

    with ChatServer(script=script) as server:
        oracle = HostedOracle(HostedModel(server.url, "scripted"), Template(), "Who?")
        with pytest.raises(ServiceError, match="401"):
            oracle.generate([[make_passage("Early")], [make_passage("Late")]])
    assert len(server.requests) == 2


def test_a_subset_that_azure_filters_does_not_end_the_run(slept):
    filtered = error(400, "The prompt triggered the content policy.", code="content_filter")
    with ChatServer(script=on_one_subset(filtered)) as server:
        runs = [explain(server), explain(server)]
    assert slept == []
    for e in runs:
        assert (e.verdict, e.sufficient) == ("grounded", CHAIN)
        assert noted(e, "refused 1 of the prompts (filtered)")


def test_azures_address_and_extra_headers(monkeypatch):
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "api-key: made-up-test-key\nX-Title: films")
    with ChatServer(script=in_turn(chat("Missoula"), error(401, "Not made-up-test-key"))) as server:
        url = server.url.replace("/v1", "/openai/deployments/mine?api-version=2024-10-21")
        e = explain(server, base_url=url, budget=1)
        with pytest.raises(ServiceError) as caught:
            explain(server, base_url=url, cache=False)
        monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "made-up-test-key")
        with pytest.raises(InputError, match="Name: value"):
            explain(server)
    path, headers, _ = server.requests[0]
    assert path == "/openai/deployments/mine/chat/completions?api-version=2024-10-21"
    assert (headers["api-key"], headers["x-title"]) == ("made-up-test-key", "films")
    assert "made-up-test-key" not in f"{e.to_dict()}{traceback.format_exception(caught.value)[-1]}"


@pytest.mark.parametrize(
    "body",
    [
        {"error": {"code": 502, "message": "Provider returned error"}},
        {"error": {"code": 429, "message": "Rate limited upstream"}},
        {"choices": [{"message": {"content": "Burb"}, "error": {"code": 502}}]},
        chat("Burb", finish="error")[1],
    ],
)
def test_an_error_that_openrouter_sends_with_status_200_is_retried(body):
    with ChatServer(script=in_turn(None, None, None, (200, body, {}))) as server:
        e = explain(server, depth="quick")
    assert (answers(e), e.sufficient, e.notes) == ({"Missoula", "Los Angeles"}, CHAIN, [])
    assert len(server.requests) == e.cost.calls + 1


def test_openrouters_providers_are_recorded_until_one_is_pinned():
    def spread(request):
        pinned = request.body.get("provider", {}).get("only", [])
        name = pinned[0] if pinned else "North" if "painter" in request.prompt else "South"
        # A template of another length must not pass for a cut prompt.
        read = len(request.prompt.split()) + (40 if name == "South" else 0)
        return server.usual(request, provider=name, usage={"prompt_tokens": read})

    with ChatServer(script=spread) as server:
        e = explain(server, depth="quick")
        pinned = explain(server, depth="quick", extra_body={"provider": {"only": ["North"]}})
    assert e.setup.served.providers == ["North", "South"]
    assert [note[:47] for note in e.notes] == ["The replies came from 2 providers (North, South"]
    assert (pinned.setup.served.providers, pinned.notes) == (["North"], [])


def test_qwen3_on_vllm_is_scored_only_where_both_prompts_have_the_empty_think_block():
    def template(request):
        thinks = request.body.get("chat_template_kwargs", {}).get("enable_thinking", True)
        server.template = 3 if thinks and "continue_final_message" not in request.body else 7

    with ChatServer(scores="prompt_logprobs", script=template) as server:
        runs = [explain(server, concurrency=1), explain(server, concurrency=1)]
        server.requests.clear()
        off = {"chat_template_kwargs": {"enable_thinking": False}}
        plain = explain(server, concurrency=1, extra_body=off)
    for e in runs:
        assert (e.levels.value, e.setup.served.scoring) == ("similarity", "other_prompt")
        assert noted(e, f"--extra-body '{json.dumps(off)}'.")
    assert (plain.levels.value, plain.setup.served.scoring) == (
        "log_probability",
        "prompt_logprobs",
    )
    assert all(off.items() <= request.body.items() for request in server.requests)


def test_a_failed_scoring_probe_is_recorded_and_tried_again_by_the_next_run():
    with ChatServer(scores="prompt_logprobs") as server:
        server.script = lambda r: error(503) if "prompt_logprobs" in r.body else None
        e = explain(server)
        server.script = None
        again = explain(server)
    assert (e.setup.served.scoring, again.setup.served.scoring) == ("failed", "prompt_logprobs")
    assert noted(e, "whether the server scores answers failed")


def test_ollamas_log_probabilities_of_what_it_wrote_are_no_scores():
    with ChatServer(template=0) as server:
        e = explain(server)
    assert sum(bool(request.body.get("echo")) for request in server.requests) == 1
    assert (e.levels.value, e.setup.served.scoring) == ("similarity", "unavailable")


def test_llama_cpps_prompt_cache_is_named_when_a_repeat_differs():
    def llama_cpp(request):
        is_repeat = [r.prompt for r in server.requests].count(request.prompt) > 1
        kept = 30 * (is_repeat and request.body.get("cache_prompt", True))
        body = chat(reads_chain(request.prompt) + "." * bool(kept))[1]
        usage = {"prompt_tokens_details": {"cached_tokens": kept}}
        return 200, body | {"timings": {"cache_n": kept}, "usage": usage}, {}

    with ChatServer(script=llama_cpp) as server:
        assert noted(explain(server, depth="quick"), """'{"cache_prompt": false}'""")
        assert explain(server, depth="quick", extra_body={"cache_prompt": False}).notes == []


def test_what_openai_says_of_its_replies_is_recorded_also_from_the_cache():
    def openai(request):
        if "temperature" in request.body:
            return error(400, "Unsupported value: 'temperature' does not support 0.")
        usage = {
            "prompt_tokens": len(request.prompt),
            "completion_tokens": 70,
            "prompt_tokens_details": {"cached_tokens": 16},
            "completion_tokens_details": {"reasoning_tokens": 64},
        }
        fingerprint = "fp_a" if "painter" in request.prompt else "fp_b"
        return server.usual(request, usage=usage, system_fingerprint=fingerprint)

    with ChatServer(script=openai) as server:
        e, again = (explain(server, depth="quick") for _ in range(2))
    for run, paid in ((e, e.cost.calls), (again, again.proof.noise.repeats)):
        cost, served = run.cost, run.setup.served
        assert (served.fingerprints, served.temperature_refused) == (["fp_a", "fp_b"], True)
        assert noted(run, "refused temperature 0")
        assert (cost.cached_input_tokens, cost.reasoning_tokens) == (16 * paid, 64 * paid)
        assert cost.output_tokens == 70 * paid


def test_reasoning_that_is_counted_only_in_the_total_is_output():
    usage = {"prompt_tokens": 50, "completion_tokens": 2, "total_tokens": 252}
    with ChatServer(script=lambda request: server.usual(request, usage=usage)) as server:
        cost = explain(server, budget=1).cost
    assert (cost.input_tokens, cost.output_tokens) == (50, 202)
