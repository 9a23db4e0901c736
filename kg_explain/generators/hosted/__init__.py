"""A model on an OpenAI-compatible server. The client is imported with the first request."""

from kg_explain.generators.hosted.model import HostedModel

__all__ = ["HostedModel"]
