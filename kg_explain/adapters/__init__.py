"""Explaining the frameworks that people already run. None is imported until it is used.

Each `explain_` function takes the options of `kg_explain.explain`. Each `trace_from_` function
returns plain data, for `explain(trace=...)` or for a line of an audit's trace file.
"""

from kg_explain.adapters.cypher_chain import trace_from_cypher_chain
from kg_explain.adapters.graphrag import trace_from_graphrag
from kg_explain.adapters.lightrag import aexplain_lightrag, explain_lightrag
from kg_explain.adapters.llama_index import explain_llama_index
from kg_explain.adapters.neo4j_graphrag import explain_neo4j_graphrag
from kg_explain.adapters.recognising import generator_of

__all__ = [
    "aexplain_lightrag",
    "explain_lightrag",
    "explain_llama_index",
    "explain_neo4j_graphrag",
    "generator_of",
    "trace_from_cypher_chain",
    "trace_from_graphrag",
]
