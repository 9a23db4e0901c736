import subprocess
import sys

import numpy as np
import pytest

from graph_store.errors import InputError
from kg_explain.retrieval import encoder as encoder_module
from kg_explain.retrieval.encoder import Encoder

pytestmark = pytest.mark.model
TEXTS = ["Paris is in France.", "Who wrote Emma?", "", "Paris is in France."]


def test_rows_are_those_of_the_plain_library(encoder):
    from sentence_transformers import SentenceTransformer

    plain = SentenceTransformer(encoder.name, device="cpu", local_files_only=True)
    expected = plain.encode(TEXTS, normalize_embeddings=True)
    assert encoder.embed_passages(TEXTS) == pytest.approx(expected, abs=1e-5)
    assert encoder.embed_passages([]).shape == (0, expected.shape[1])
    assert np.linalg.norm(encoder.embed_queries(["half a pair \ud83d"])) == pytest.approx(1)


def test_prefixes_a_bounded_cache_and_a_quiet_load(encoder, monkeypatch, capfd):
    monkeypatch.setattr(encoder_module, "CACHED_TEXTS", 2)
    prefixed = Encoder(query_prefix="query: ", passage_prefix="passage: ")
    rows = np.vstack([prefixed.embed_queries(["a", "b", "c"]), prefixed.embed_passages(["a"])])
    assert capfd.readouterr() == ("", "")
    assert list(prefixed._cache) == ["query: c", "passage: a"]
    spelled = ["query: a", "query: b", "query: c", "passage: a"]
    assert rows == pytest.approx(encoder.embed_passages(spelled), abs=1e-5)


def test_a_models_own_prompts_are_used_unless_others_are_given(encoder, tmp_path):
    from sentence_transformers import SentenceTransformer

    prompts = {"query": "Find the answer to: ", "document": "A fact: "}
    plain = SentenceTransformer(encoder.name, device="cpu", local_files_only=True, prompts=prompts)
    plain.save(str(tmp_path), create_model_card=False)
    own = Encoder(str(tmp_path))
    assert own.embed_queries(TEXTS) == pytest.approx(plain.encode_query(TEXTS), abs=1e-5)
    assert own.embed_passages(TEXTS) == pytest.approx(plain.encode_document(TEXTS), abs=1e-5)
    assert own.embed_queries(TEXTS) != pytest.approx(encoder.embed_queries(TEXTS), abs=1e-2)
    other = Encoder(str(tmp_path), query_prefix="query: ")
    assert (other.query_prefix, other.passage_prefix) == ("query: ", "A fact: ")


@pytest.mark.parametrize("name", ["", "not a/model/name", "{folder}"])
def test_an_unknown_model_is_one_line(name, tmp_path):
    with pytest.raises(InputError, match="encoder") as raised:
        Encoder(name.format(folder=tmp_path)).embed_queries(["text"])
    assert "\n" not in str(raised.value)


def test_nothing_heavy_is_imported_before_first_use():
    code = (
        "import sys; from kg_explain.retrieval import encoder, retriever; encoder.Encoder(); "
        "sys.exit('torch' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
