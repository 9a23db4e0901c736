from functools import cache

import pytest


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """The folder of a tiny model of the given kind."""
    from tests.tiny_models import save_tiny_model

    return cache(lambda kind: save_tiny_model(tmp_path_factory.mktemp(kind), kind))
