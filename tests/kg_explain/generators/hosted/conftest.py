import pytest


@pytest.fixture(autouse=True)
def slept(monkeypatch):
    """The waits before retries, which take no time here."""
    waits = []
    monkeypatch.setattr("kg_explain.generators.hosted.retries.sleep", waits.append)
    return waits
