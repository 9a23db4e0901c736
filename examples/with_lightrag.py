"""Explain a LightRAG query. Needs kg-explain[lightrag]."""

import asyncio
import tempfile

from lightrag import LightRAG, QueryParam
from lightrag.utils import EmbeddingFunc, Tokenizer
from small_models import DIMENSIONS, FACTS, QUESTION, complete, embed, show

from kg_explain.adapters import aexplain_lightrag

# LightRAG's own prompt is too long for a small model.
PROMPT = "Answer the question from this context.\n{context_data}"


class Characters:
    """Stands in for tiktoken, which downloads its vocabulary."""

    def encode(self, text):
        return [ord(character) for character in text]

    def decode(self, tokens):
        return "".join(map(chr, tokens))


async def answer(prompt, system_prompt=None, **options):
    return complete(f"{system_prompt or ''}\nQuestion: {prompt}")


async def vectors(texts):
    return embed(texts)


async def build(folder, model=answer):
    rag = LightRAG(
        working_dir=folder,
        llm_model_func=model,
        llm_model_name="flan-t5-base",
        embedding_func=EmbeddingFunc(embedding_dim=DIMENSIONS, func=vectors),
        tokenizer=Tokenizer("characters", Characters()),
    )
    await rag.initialize_storages()
    graph = {"chunks": [], "entities": [], "relationships": []}
    for subject, predicate, end, file, text in FACTS:
        origin = {"source_id": file, "file_path": file}
        edge = {"src_id": subject, "tgt_id": end, "keywords": predicate, "description": text}
        graph["chunks"].append({"content": text, **origin})
        graph["relationships"].append({**edge, **origin})
        for name in (subject, end):
            graph["entities"].append({"entity_name": name, "description": name, **origin})
    await rag.ainsert_custom_kg(graph)
    return rag


def query_param():
    """Keywords are given, since a small model cannot write them."""
    return QueryParam(mode="local", ll_keywords=["Dead Calm, Phillip Noyce"], enable_rerank=False)


async def main():
    with tempfile.TemporaryDirectory() as folder:
        rag = await build(folder)
        explanation = await aexplain_lightrag(rag, QUESTION, query_param(), PROMPT, depth="quick")
        await rag.finalize_storages()
    show(explanation, "lightrag.html")


if __name__ == "__main__":
    asyncio.run(main())
