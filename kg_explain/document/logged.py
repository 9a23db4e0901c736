"""What the log says of the run, besides its prompt and its answer."""

from pydantic import JsonValue

from kg_explain.document.part import Part


class PromptText(Part):
    """Words of the prompt that are no evidence: instructions, or earlier turns."""

    role: str
    text: str


class Logged(Part):
    """The run as the user's own system knows it."""

    trace_id: str | None = None
    span_id: str | None = None
    """That of the model call which gave the answer."""
    shares_trace: bool = False
    """Whether the trace is a session that holds other runs too."""
    time: str | None = None
    """In ISO 8601, in UTC."""
    metadata: dict[str, JsonValue] = {}
    cut: str | None = None
    """What the log is known to lack. No claim is then called unsupported."""
    request: dict[str, JsonValue] = {}
    """The settings of the request. A replay sends them again, but for the temperature."""
    outside_evidence: list[PromptText] = []
    """Sentences of the prompt that state a claim which the evidence does not."""
