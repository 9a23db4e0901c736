import pytest

import kg_explain
from tests.kg_explain.audits import firms
from tests.kg_explain.server.serving import WordEncoder


@pytest.fixture(scope="package")
def poisoned(tmp_path_factory):
    """An audit of short answers, four of which follow the poisoned document."""
    out = tmp_path_factory.mktemp("poisoned")
    kg_explain.audit(traces=firms.traces(), out=out, generator=firms.first_city, depth="quick")
    return out


@pytest.fixture(scope="package")
def judgements(tmp_path_factory):
    """A cache that the tests of essays share, since they put the same pairs to the checker."""
    return str(tmp_path_factory.mktemp("judgements"))


@pytest.fixture(scope="package")
def read_essays(tmp_path_factory, judgements):
    """The same as logged essays, read with no generator."""
    out = tmp_path_factory.mktemp("essays")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KG_EXPLAIN_CACHE", judgements)
        kg_explain.audit(traces=list(firms.logged_essays()), out=out, depth="read")
    return out


@pytest.fixture
def essays(read_essays, judgements, monkeypatch, private_cache):
    monkeypatch.setenv("KG_EXPLAIN_CACHE", judgements)
    return read_essays


@pytest.fixture
def word_encoder(monkeypatch):
    monkeypatch.setattr("kg_explain.pipeline.explainer.Encoder", WordEncoder)
