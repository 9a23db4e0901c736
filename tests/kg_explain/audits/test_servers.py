"""From a tracing server and back, fed by real instrumentation around the real OpenAI client."""

import json
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qs, urlsplit

import httpx
import pytest

import kg_explain
from kg_explain import KGExplainError
from kg_explain.traces.trace import read_trace
from tests.chat_server import ChatServer
from tests.command import run
from tests.tracing_servers import Running

pytestmark = [pytest.mark.service, pytest.mark.model]

APPLICATION = """
import sys, time, openai
chat, server, hours, version, *firms = sys.argv[1:]
clock = time.time_ns
time.time_ns = lambda: clock() - int(float(hours) * 3600e9)

def answer(question):
    firm = question.split()[2]
    facts = f"{firm} -> based in -> Ostby\\nVell -> makes -> lamps"
    prompt = f"Facts:\\n{facts}\\n\\nQuestion: {question}"
    messages = [{"role": "user", "content": prompt}]
    client = openai.OpenAI(base_url=chat, api_key="none")
    return client.chat.completions.create(model="m", messages=messages).choices[0].message.content

questions = [f"Where is {firm} based?" for firm in firms]
"""
TO_PHOENIX = """
from openinference.instrumentation import using_metadata
from openinference.instrumentation.openai import OpenAIInstrumentor
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
provider = TracerProvider(resource=Resource({"openinference.project.name": "qa"}))
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(f"{server}/v1/traces")))
OpenAIInstrumentor().instrument(tracer_provider=provider)
for question in questions:
    own = {"openinference.span.kind": "CHAIN", "input.value": question}
    with provider.get_tracer("qa").start_as_current_span("answer", attributes=own) as span:
        with using_metadata({"prompt": version}):
            span.set_attribute("output.value", answer(question))
provider.shutdown()
"""
TO_MLFLOW = """
import mlflow
mlflow.set_tracking_uri(server)
mlflow.set_experiment("qa")
mlflow.openai.autolog()
for question in questions:
    mlflow.trace(answer)(question)
mlflow.flush_trace_async_logging()
"""


def writer(prompt):
    """Is wrong about every firm whose name begins with Bad."""
    firm = prompt.split()[-2]
    return f"{firm} is based in {'Paris' if firm.startswith('Bad') else 'Ostby'}."


def log_a_day(tracer, server, hours_ago, version, *firms):
    with ChatServer(writer) as chat:
        arguments = [chat.url, server.url, str(hours_ago), version, *firms]
        subprocess.run([sys.executable, "-c", APPLICATION + tracer, *arguments], check=True)


def wait_for_spans(spans, count):
    for _ in range(120):
        try:
            if len(spans.get_spans(project_identifier="qa", limit=1000)) == count:
                return
        except httpx.HTTPStatusError:
            pass
        time.sleep(0.5)
    pytest.fail("Phoenix did not take in the spans")


def test_two_days_against_a_real_phoenix(tmp_path, monkeypatch):
    from phoenix.client import Client

    out = tmp_path / "audit"
    job = {"server": "phoenix", "project": "qa", "depth": "read", "out": out, "append": True}
    with Running("phoenix", tmp_path) as server:
        monkeypatch.setenv("PHOENIX_COLLECTOR_ENDPOINT", server.url)
        spans = Client().spans

        def verdicts():
            every = spans.get_spans(project_identifier="qa", limit=1000)
            asked = {s["context"]["span_id"]: s["attributes"].get("input.value") for s in every}
            found = spans.get_span_annotations(spans=every, project_identifier="qa")
            return [(asked[a["span_id"]], a["result"]) for a in found if "verdict" in a["name"]]

        # More than one page of spans.
        log_a_day(TO_PHOENIX, server, 30, "v1", *["Lumo"] * 54, "Badco")
        wait_for_spans(spans, 110)
        assert kg_explain.audit(**job, since="48h")["completed"] == 55 and not verdicts()
        kg_explain.audit(**job, since="48h", write_back=True)
        log_a_day(TO_PHOENIX, server, 1, "v2", "Badco", "Badco", "Orn")
        wait_for_spans(spans, 116)
        flags = ["--from", "phoenix", "--project", "qa", "--since", "24h", "--depth", "read"]
        done = run("audit", *flags, "--append", "--write-back", "--by", "prompt", "--out", out)
        assert (done.returncode, "3 results" in done.stdout) == (0, True), done.stderr
        summary = kg_explain.audit(**job, write_back=True)
        assert [day["runs"] for day in summary["days"].values()] == [55, 3]
        counts = {name: s["unsupported_claims"]["count"] for name, s in summary["slices"].items()}
        assert counts == {"v1": 1, "v2": 2}
        flagged = [(q, result) for q, result in verdicts() if result["label"] == "unsupported"]
        assert (len(verdicts()), [q for q, _ in flagged]) == (58, ["Where is Badco based?"] * 3)
        assert "Badco is based in Paris" in flagged[0][1]["explanation"]

        with pytest.raises(KGExplainError, match="no project 'qb'"):
            kg_explain.audit(**job | {"project": "qb"})
        frame = spans.get_spans_dataframe(project_identifier="qa", limit=2)
        frame.to_csv(tmp_path / "spans.csv")
        frame.to_parquet(tmp_path / "spans.parquet")
        for name in ("spans.csv", "spans.parquet"):
            trace = read_trace(tmp_path / name)
            assert (trace.answer, len(trace.facts)) == ("Orn is based in Ostby.", 2)
    with pytest.raises(
        KGExplainError, match="Check PHOENIX_COLLECTOR_ENDPOINT and that the server"
    ):
        kg_explain.audit(**job)
    assert json.loads((out / "summary.json").read_text())["completed"] == 58


def test_a_real_mlflow_is_updated_and_gets_no_duplicate(tmp_path, monkeypatch):
    import mlflow

    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    monkeypatch.setattr("kg_explain.audits.servers.mlflow._PAGE", 2)
    job = {"server": "mlflow", "project": "qa", "depth": "read", "write_back": True}
    with Running("mlflow", tmp_path) as server:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", server.url)
        log_a_day(TO_MLFLOW, server, 0, "v1", "Lumo", "Badco", "Orn")
        assert kg_explain.audit(**job, out=tmp_path / "first")["completed"] == 3
        label = {"words": "Badco is based in Paris.", "label": True}
        corrected = {
            "question": "Where is Badco based?",
            "answer": label["words"],
            "labels": [label],
        }
        corrected["evidence"] = ["Badco -> based in -> Ostby", "Vell -> makes -> lamps"]
        (tmp_path / "labels.json").write_text(json.dumps(corrected))

        def marks():
            traces = mlflow.MlflowClient().search_traces(locations=["1"], order_by=["timestamp_ms"])
            return [sorted((a.name, a.value) for a in t.info.assessments) for t in traces]

        good = [("kg_explain_supported_claims", 1), ("kg_explain_verdict", "supported")]
        bad = [("kg_explain_supported_claims", 0), ("kg_explain_verdict", "unsupported")]
        assert marks() == [good, bad, good]
        kg_explain.audit(**job, out=tmp_path / "second", labels=tmp_path / "labels.json")
        assert marks() == [good, good, good]
        with pytest.raises(KGExplainError, match="no experiment 'qb'"):
            kg_explain.audit(**job | {"project": "qb"}, out=tmp_path / "third")


class LangfuseStandIn:
    """The three routes that the real client asks. A page is empty, as a real one may be."""

    def __init__(self, *firms):
        self.scores, self.status, self.rejects = {}, None, False
        self.observations = [seen for at, firm in enumerate(firms) for seen in _observed(at, firm)]

    def __call__(self, request):
        address = urlsplit(request.path)
        query = {name: values[0] for name, values in parse_qs(address.query).items()}
        if self.status:
            return self.status, {"message": "No"}, {"retry-after": "0.01"}
        if address.path.endswith("/projects"):
            own = {
                "id": "p",
                "name": "qa",
                "metadata": {},
                "organization": {"id": "o", "name": "o"},
            }
            return 200, {"data": [own]}, {}
        if address.path.endswith("/scores"):
            if self.rejects:
                return 207, {"accepted": 0, "rejected": 2, "errors": [{"message": "Full"}]}, {}
            self.scores |= {(s["id"], s["timestamp"]): s for s in request.body}
            return 202, {"message": "Accepted"}, {}
        if "traceId" in query:
            own = [seen for seen in self.observations if seen["traceId"] == query["traceId"]]
            return 200, {"data": own, "meta": {}}, {}
        # The first trace's root lies before the time that was asked for.
        pages = [self.observations[1:3], [], self.observations[3:]]
        at = int(query.get("cursor", 0))
        return 200, {"data": pages[at], "meta": {"cursor": str(at + 1)} if at < 2 else {}}, {}


def _observed(at, firm):
    question = f"Where is {firm} based?"
    prompt = f"Facts:\n{firm} -> based in -> Ostby\n\nQuestion: {question}"
    start = (datetime.now(UTC) - timedelta(hours=2)).isoformat()
    shared = {"traceId": f"t{at}", "startTime": start, "projectId": "p"}
    root = {"id": f"r{at}", "type": "SPAN", "input": question, "output": writer(prompt)}
    call = {"id": f"g{at}", "type": "GENERATION", "parentObservationId": f"r{at}"}
    call |= {"input": json.dumps([{"role": "user", "content": prompt}]), "output": writer(prompt)}
    return [shared | root, shared | call]


def test_langfuses_real_client_against_a_stand_in(tmp_path, monkeypatch):
    stand_in = LangfuseStandIn("Lumo", "Badco", "Orn")
    with ChatServer(script=stand_in) as server, ChatServer(writer) as model:
        monkeypatch.setenv("LANGFUSE_BASE_URL", server.url.removesuffix("/v1"))
        job = {"server": "langfuse", "project": "qa", "write_back": True, "out": tmp_path}
        job |= {"model": "m", "base_url": model.url, "checker": "local", "cache": False}
        with pytest.raises(KGExplainError, match="needs LANGFUSE_PUBLIC_KEY"):
            kg_explain.audit(**job)
        monkeypatch.setenv("LANGFUSE_PUBLIC_KEY", "pk")
        monkeypatch.setenv("LANGFUSE_SECRET_KEY", "sk")
        with pytest.raises(KGExplainError, match="keys are for 'qa'"):
            kg_explain.audit(**job | {"project": "qb"})
        stand_in.status = 401
        with pytest.raises(KGExplainError, match="refused the key"):
            kg_explain.audit(**job)
        stand_in.status, stand_in.rejects = None, True
        with pytest.raises(KGExplainError, match=r"not written back: 3\. .*\(Full\)"):
            kg_explain.audit(**job)
        stand_in.rejects, asked = False, len(model.requests)
        for _ in range(2):
            assert kg_explain.audit(**job)["completed"] == 3
        verdicts = [s["traceId"] for s in stand_in.scores.values() if "verdict" in s["name"]]
        assert (sorted(verdicts), len(model.requests)) == (["t0", "t1", "t2"], asked)
