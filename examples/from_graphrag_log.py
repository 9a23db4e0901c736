"""Explain a logged GraphRAG local search. GraphRAG itself is not needed."""

from small_models import QUESTION, show

import kg_explain
from kg_explain.adapters import trace_from_graphrag

# What `graphrag.api.local_search` returns, each table as `to_dict("records")`.
RESPONSE = "Griffith"
CONTEXT = {
    "entities": [
        {"id": "0", "entity": "DEAD CALM", "description": "A film.", "in_context": True},
    ],
    "relationships": [
        {
            "id": "4",
            "source": "DEAD CALM",
            "target": "PHILLIP NOYCE",
            "description": "Phillip Noyce directed Dead Calm.",
            "in_context": True,
        },
    ],
    "sources": [
        {"id": "2", "text": "Phillip Noyce was born in Griffith."},
        {"id": "7", "text": "Sam Neill was born in Omagh."},
    ],
}
# In a real project, the contents of prompts/local_search_system_prompt.txt.
PROMPT = "Answer the question from these tables.\n\n{context_data}"

if __name__ == "__main__":
    trace = trace_from_graphrag(QUESTION, (RESPONSE, CONTEXT), PROMPT)
    show(kg_explain.explain(trace=trace), "graphrag.html")
