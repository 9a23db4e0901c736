"""Defaults that the command line shows without loading anything."""

DEFAULT_CHECKER = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
DEFAULT_MODEL = "google/flan-t5-base"
DEFAULT_TOP_K = 20
