"""Which framework an object belongs to."""

from typing import Any

from graph_store.errors import InputError
from kg_explain.adapters import lightrag, llama_index, neo4j_graphrag
from kg_explain.adapters.framework import FrameworkModel


def generator_of(pipeline: Any) -> FrameworkModel:
    """A pipeline's own model, to pass as `generator` to `kg_explain.verify` or with a trace."""
    packages = {kind.__module__.partition(".")[0] for kind in type(pipeline).__mro__}
    if "lightrag" in packages:
        return lightrag.Session(pipeline).model()
    if "neo4j_graphrag" in packages:
        return neo4j_graphrag.model_of(pipeline)
    if "llama_index" in packages:
        return llama_index.model_of(pipeline)
    raise InputError(
        f"There is no adapter for a {type(pipeline).__name__}. Pass a LightRAG, a neo4j-graphrag "
        "GraphRAG or a LlamaIndex query engine."
    )
