"""Logs that the tracing tools' own packages write, around the real OpenAI client."""

import subprocess
import sys

import pytest

from kg_explain.traces.trace import read_trace
from tests.chat_server import ChatServer

APPLICATION = """
import json, sys, openai
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor

def answer(client, question="Where is Lumo based?"):
    prompt = f"Facts:\\nLumo -> based in -> Ostby\\n\\nQuestion: {question}"
    messages = [{"role": "user", "content": prompt}]
    reply = client.chat.completions.create(model="m", messages=messages, max_tokens=700)
    return reply.choices[0].message.content

server = {"base_url": sys.argv[1], "api_key": "none"}
"""
WRITERS = {
    "openinference": """
from openinference.instrumentation.openai import OpenAIInstrumentor
provider = TracerProvider()
provider.add_span_processor(SimpleSpanProcessor(ConsoleSpanExporter()))
OpenAIInstrumentor().instrument(tracer_provider=provider)
print("Starting")
answer(openai.OpenAI(**server))
""",
    "langfuse": """
from langfuse import Langfuse, observe
from langfuse.openai import OpenAI
client = Langfuse(
    public_key="pk", secret_key="sk", base_url=sys.argv[1], span_exporter=ConsoleSpanExporter()
)
observe(capture_input=False)(answer)(OpenAI(**server))
client.flush()
""",
    "mlflow": """
import mlflow
mlflow.set_tracking_uri(sys.argv[2])
mlflow.set_experiment("qa")
mlflow.openai.autolog()
mlflow.trace(answer)(openai.OpenAI(**server))
print(mlflow.get_trace(mlflow.get_last_active_trace_id(), flush=True).to_json())
""",
    "langsmith": """
from langsmith import Client, traceable, tracing_context
from langsmith.wrappers import wrap_openai
ended = []
offline = Client(api_url=sys.argv[1], auto_batch_tracing=False)
with tracing_context(enabled="local", client=offline):
    client = wrap_openai(openai.OpenAI(**server))
    traceable(answer)(client, langsmith_extra={"on_end": ended.append})
for run in (ended[0], *ended[0].child_runs):
    print(json.dumps(run.model_dump(), default=str))
""",
}


@pytest.mark.parametrize("writer", WRITERS)
def test_a_real_tracers_log_is_read(writer, tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    monkeypatch.setenv("MLFLOW_ALLOW_FILE_STORE", "true")
    with ChatServer(lambda prompt: "Lumo is based in Ostby.") as server:
        command = [
            sys.executable,
            "-c",
            APPLICATION + WRITERS[writer],
            server.url,
            tmp_path.as_uri(),
        ]
        done = subprocess.run(command, capture_output=True, cwd=tmp_path, check=False)
    assert done.returncode == 0, done.stderr.decode()[-2000:]
    (tmp_path / "log.json").write_bytes(done.stdout)
    trace = read_trace(tmp_path / "log.json")
    assert (trace.question, trace.answer) == ("Where is Lumo based?", "Lumo is based in Ostby.")
    assert [(fact.subject, fact.object) for fact in trace.facts] == [("Lumo", "Ostby")]
    assert trace.logged.request["max_tokens"] == 700 and not trace.logged.cut
    assert trace.logged.trace_id and trace.logged.span_id and trace.logged.time
