import pytest

from kg_explain import explain
from kg_explain.pipeline.explainer import Explainer
from kg_explain.pipeline.preparing import prepare_trace
from kg_explain.settings import Settings
from kg_explain.traces.trace import parse_trace


def case_of(question, evidence):
    trace = parse_trace({"question": question, "evidence": evidence, "answer": ""})
    return prepare_trace(Explainer(Settings(depth="read")), trace)


def read(question, evidence, answer, **options):
    trace = {"question": question, "evidence": evidence, "answer": answer}
    return explain(trace=trace, depth="read", **options)


def missed(*values):
    """A case that the local checker still gets wrong. The test fails once it gets it right."""
    return pytest.param(
        *values, marks=pytest.mark.xfail(strict=True, reason="the local model errs")
    )
