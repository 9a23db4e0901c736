"""Explain a LlamaIndex property graph query. Needs kg-explain[llama-index]."""

from llama_index.core import PropertyGraphIndex
from llama_index.core.embeddings import BaseEmbedding
from llama_index.core.graph_stores.types import EntityNode, Relation
from llama_index.core.indices.property_graph import ImplicitPathExtractor, VectorContextRetriever
from llama_index.core.llms import CompletionResponse, CustomLLM, LLMMetadata
from llama_index.core.schema import TextNode
from small_models import FACTS, QUESTION, complete, embed, show

from kg_explain.adapters import explain_llama_index


class SmallModel(CustomLLM):
    @property
    def metadata(self):
        return LLMMetadata(model_name="flan-t5-base")

    def complete(self, prompt, formatted=False, **options):
        return CompletionResponse(text=complete(prompt))

    def stream_complete(self, prompt, formatted=False, **options):
        yield self.complete(prompt)


class SmallEncoder(BaseEmbedding):
    def _get_text_embedding(self, text):
        return embed([text])[0].tolist()

    def _get_query_embedding(self, query):
        return self._get_text_embedding(query)

    async def _aget_query_embedding(self, query):
        return self._get_text_embedding(query)


def build(llm, include_text=True, **engine_options):
    chunks = []
    for subject, predicate, end, file, text in FACTS:
        # An extractor leaves its triples under these two keys.
        nodes = [EntityNode(name=subject), EntityNode(name=end)]
        edge = Relation(label=predicate, source_id=subject, target_id=end)
        chunks.append(
            TextNode(text=text, metadata={"file_name": file, "nodes": nodes, "relations": [edge]})
        )
    encoder = SmallEncoder()
    index = PropertyGraphIndex(
        chunks, llm=llm, embed_model=encoder, kg_extractors=[ImplicitPathExtractor()]
    )
    retriever = VectorContextRetriever(
        index.property_graph_store,
        vector_store=index.vector_store,
        embed_model=encoder,
        path_depth=2,
        include_text=include_text,
    )
    return index.as_query_engine(llm=llm, sub_retrievers=[retriever], **engine_options)


if __name__ == "__main__":
    engine = build(SmallModel())
    show(explain_llama_index(engine, QUESTION, depth="quick"), "llama-index.html")
