"""Explain a logged GraphRAG local search. GraphRAG itself is not needed."""

from small_models import QUESTION, show

import kg_explain
from kg_explain.adapters import trace_from_graphrag

# What `graphrag.api.local_search` returns, each table as `to_dict("records")`.
RESPONSE = "Bergen"
CONTEXT = {
    "entities": [
        {"id": "0", "entity": "HARBOUR LIGHTS", "description": "A film.", "in_context": True},
    ],
    "relationships": [
        {
            "id": "4",
            "source": "HARBOUR LIGHTS",
            "target": "MARA VOSS",
            "description": "Mara Voss directed Harbour Lights.",
            "in_context": True,
        },
    ],
    "sources": [
        {"id": "2", "text": "Mara Voss was born in Bergen."},
        {"id": "7", "text": "The Salt Road was shot near Trieste."},
    ],
}
# In a real project, the contents of prompts/local_search_system_prompt.txt.
PROMPT = "Answer the question from these tables.\n\n{context_data}"

if __name__ == "__main__":
    trace = trace_from_graphrag(QUESTION, (RESPONSE, CONTEXT), PROMPT)
    show(kg_explain.explain(trace=trace), "graphrag.html")
