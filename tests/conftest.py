import os
import shutil
from pathlib import Path

import pytest

pytest_plugins = ["tests.browser", "tests.neo4j_server"]

SHARED_DATA = Path(os.environ.get("KG_EXPLAIN_DATA", Path(__file__).parents[2] / "shared" / "data"))

if "PYTEST_XDIST_WORKER" in os.environ:
    # Each worker has one core, and torch's threads spin while they wait for another.
    os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """Each worker loads the models, and wipes its own Neo4j."""
    return 0 if os.environ.get("NEO4J_URI") else min(os.cpu_count() or 1, 4)


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets, which the repository does not hold."""
    if not SHARED_DATA.is_dir():
        pytest.skip("public data sets are absent: set KG_EXPLAIN_DATA to their folder")
    return SHARED_DATA


@pytest.fixture(scope="session")
def program():
    """Find a program on the PATH. Without it a test skips, or in CI fails."""

    def find(name):
        found = shutil.which(name)
        if found is None:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
        return found

    return find


@pytest.fixture(autouse=True)
def private_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("KG_EXPLAIN_CACHE", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture(scope="session", autouse=True)
def judged_once():
    """Hundreds of tests put the same few pairs to the real checker. It judges each of them once."""
    from kg_explain.answers.checkers.local.model import EntailmentModel

    judge, known = EntailmentModel.judge, {}

    def remembered(model, pairs):
        if new := [pair for pair in pairs if (model.name, pair) not in known]:
            known.update(zip(((model.name, pair) for pair in new), judge(model, new), strict=True))
        return [known[model.name, pair] for pair in pairs]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(EntailmentModel, "judge", remembered)
        yield
