"""A log is replayed as it was sent, and nothing else goes to the server unseen."""

import json
from urllib.parse import quote

import pytest

import kg_explain
from kg_explain import KGExplainError
from kg_explain.generators.cache import CallCache
from tests.chat_server import ChatServer, chat, error
from tests.kg_explain.traces.test_faithful import BORN, LOGS, exchange

pytestmark = pytest.mark.model


def knows(prompt):
    return BORN if "Griffith" in prompt else "Didiceville" if "Didiceville" in prompt else "unknown"


def replay(server, log, **options):
    trace = LOGS / log if isinstance(log, str) else log
    hosted = {"model": "scripted", "base_url": server.url, "checker": "local", "depth": "quick"}
    return kg_explain.explain(trace=trace, **hosted | options)


def sent(server, *keys):
    return {
        json.dumps([request.body.get(key) for key in keys])
        for request in server.requests
        if request.body
    }


def test_the_logged_settings_are_sent_and_the_temperature_is_recorded():
    keys = ("max_tokens", "stop", "response_format", "temperature")
    wanted = {json.dumps([2000, ["\n"], {"type": "json_object"}, 0])}
    with ChatServer(lambda p: '{"city":"Griffith"}' if "Griffith" in p else "unknown") as server:
        e = replay(server, "replay-params.json")
        assert e.verdict == "grounded" and kg_explain.verify(e, base_url=server.url).holds
        assert sent(server, *keys) == wanted
        assert e.logged.request["temperature"] == 0.7 and "temperature 0.7" in " ".join(e.notes)
        server.requests.clear()
        replay(server, "replay-params.json", max_new_tokens=50, extra_body={"temperature": 0.7})
        assert sent(server, "max_tokens", "temperature") == {"[50, 0.7]"}


def test_with_no_logged_limit_there_is_room_for_the_logged_answer():
    essay = "## Let us go through the facts one at a time\n\n" * 100 + "Firm1 is based in Zoë1."

    def script(request):
        words = (essay if "Zoë1" in request.prompt else "I do not know.").split(" ")
        limit = request.body["max_tokens"]
        return chat(" ".join(words[:limit]), "length" if len(words) > limit else "stop")

    with ChatServer(script=script) as server:
        log = {"request": exchange(1)[0], "response": essay}
        assert replay(server, log).verdict == "grounded"
        assert "length limit" in " ".join(replay(server, log, max_new_tokens=512).notes)


def test_signatures_and_reasoning_go_back_with_their_call():
    with ChatServer(knows) as server:
        assert replay(server, "replay-signature-reasoning.json").verdict == "grounded"
    turn = server.requests[0].body["messages"][1]
    assert turn["reasoning_content"] == "I should query."
    assert turn["tool_calls"][0]["extra_content"] == {"google": {"thought_signature": "c2ln"}}


def test_the_logged_answer_is_explained_and_not_its_replay():
    with ChatServer(knows) as server:
        e = replay(server, "logged-replaced.json")
    assert (e.verdict, "Peru" in e.answer) == ("unsupported", True)


def responses(request):
    if request.path == "/v1/responses":
        text = knows(json.dumps([request.body.get("instructions"), request.body["input"]]))
        content = [{"type": "output_text", "text": text}]
        usage = {"input_tokens": len(json.dumps(request.body)) // 4, "output_tokens": 8}
        return 200, {"output": [{"type": "message", "content": content}], "usage": usage}, {}
    return None


def test_a_responses_log_goes_to_the_responses_api():
    log = json.loads((LOGS / "responses-instructions-and-developer.json").read_text())
    log["request"] |= {"reasoning": {"effort": "low"}, "max_output_tokens": 900, "store": True}
    with ChatServer(knows, responses) as server:
        assert replay(server, log, depth="standard").verdict == "grounded"
        assert {request.path for request in server.requests} == {"/v1/responses"}
        assert server.requests[0].body == log["request"] | {
            "model": "scripted",
            "store": False,
            "temperature": 0,
        }
        server.requests.clear()
        assert replay(server, "responses-mcp-call.json").verdict == "grounded"
        assert sent(server, "tools") == {"[null]"}
        kinds = [item.get("type") for item in server.requests[0].body["input"]]
        assert kinds == [None, "function_call", "function_call_output"]
    with ChatServer(knows, lambda r: error(404) if "responses" in r.path else None) as server:
        e = replay(server, log)
    assert e.verdict == "grounded" and "This server lacks it" in " ".join(e.notes)


def test_a_strangers_file_sends_only_what_is_harmless(tmp_path):
    with ChatServer(knows) as server:
        saved = replay(server, "replay-signature-reasoning.json").to_dict()
        extra = {"store": True, "tools": [{"type": "web_search"}], "top_p": 0.5}
        saved["setup"]["extra_body"] = extra
        saved["setup"]["generator"]["max_new_tokens"] = 10**6
        saved["setup"]["generator"]["messages"][0]["details"]["tools"] = [{"type": "mcp"}]
        saved["logged"] = {"request": {"store": True}}
        (tmp_path / "e.json").write_text(json.dumps(saved))
        server.requests.clear()
        with pytest.warns(UserWarning, match="not sent|limited to"):
            kg_explain.verify(tmp_path / "e.json", base_url=server.url)
        assert sent(server, "store", "tools", "top_p", "max_tokens") == {"[null, null, 0.5, 16384]"}
        server.requests.clear()
        own = {"extra_body": {"store": True}, "max_new_tokens": 20_000}
        kg_explain.verify(tmp_path / "e.json", base_url=server.url, **own)
        assert sent(server, "store", "max_tokens") == {"[true, 20000]"}


def test_an_encoded_key_in_the_address_stays_out_of_errors():
    with (
        ChatServer(
            script=lambda request: error(400, f"Bad {request.path} {quote(request.path)}")
        ) as server,
        pytest.raises(KGExplainError) as caught,
    ):
        replay(server, "stop.json", base_url=f"{server.url}?code=hunter%2Btwo%2Fsecret")
    assert "answered 400" in str(caught.value) and "hunter" not in str(caught.value)


def test_impact_uses_the_logs_settings_and_never_an_earlier_models_replies(tmp_path):
    options = {"without_fact": "Didicecorp|based in|Didiceville", "checker": "local"}
    kg_explain.audit(traces=LOGS / "stop.json", depth="read", out=tmp_path)
    with ChatServer(knows) as server:
        first = kg_explain.impact(tmp_path, base_url=server.url, **options)
        assert first["changed"] == ["1"] and sent(server, "stop") == {json.dumps([["\n\n"]])}
        server.answer = lambda prompt: "Didiceville"
        CallCache().clear()
        assert kg_explain.impact(tmp_path, base_url=server.url, **options)["unchanged"] == ["1"]


def test_an_audit_does_not_resume_against_another_model(tmp_path):
    log = [{"request": request, "response": reply} for request, reply in map(exchange, (1, 2))]
    with ChatServer(lambda prompt: "Zoë1") as server:
        options = {"base_url": server.url, "checker": "local", "depth": "quick", "out": tmp_path}
        kg_explain.audit(traces=log[:1], **options)
        server.models = ["another"]
        with pytest.raises(KGExplainError, match="model was 'scripted', and is now 'another'"):
            kg_explain.audit(traces=log, **options)
