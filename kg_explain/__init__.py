"""Explains why a knowledge-graph RAG system gave an answer."""
