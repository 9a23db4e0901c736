"""The settings of a logged request, under the names of a chat completion request."""

from typing import Any

from kg_explain.traces.values import Record, as_list, as_record, as_string, first

_GROUPS = (
    "config",
    "generationConfig",
    "generation_config",
    "inferenceConfig",
    "options",
    "extra_body",
)
_LIMITS = (
    "max_tokens",
    "max_completion_tokens",
    "max_output_tokens",
    "maxOutputTokens",
    "maxTokens",
    "num_predict",
)
_STOPS = ("stop", "stop_sequences", "stopSequences")
_AS_THEY_ARE = ("response_format", "chat_template_kwargs", "thinking")
PARAMETER_KEYS = frozenset(
    {*_GROUPS, *_LIMITS, *_STOPS, *_AS_THEY_ARE, "temperature", "reasoning_effort", "reasoning"}
)


def parameters_of(request: Record) -> dict[str, Any]:
    """Those that shape the reply. One whose value is of the wrong kind is left out."""
    given = {
        key: value for group in _GROUPS for key, value in as_record(request.get(group)).items()
    }
    given |= request
    found: dict[str, Any] = {key: dict(as_record(given.get(key))) for key in _AS_THEY_ARE}
    found["response_format"] = _format(given, found["response_format"])
    stop = first(given, *_STOPS)
    found["stop"] = [text for text in as_list(stop) or [stop] if text and isinstance(text, str)]
    effort = given.get("reasoning_effort") or as_record(given.get("reasoning")).get("effort")
    found["reasoning_effort"] = as_string(effort)
    limit = as_string(first(given, *_LIMITS))
    found["max_tokens"] = int(limit) if limit.isdecimal() and len(limit) < 10 else 0
    found = {key: value for key, value in found.items() if value}
    temperature = given.get("temperature")
    is_number = (
        type(temperature) is not bool
        and isinstance(temperature, int | float)
        and 0 <= temperature <= 100
    )
    return found | ({"temperature": float(str(temperature))} if is_number else {})


def _format(given: Record, own: Record) -> Record:
    """The Responses API has it under `text`, and Gemini as a media type."""
    wanted = own or as_record(as_record(given.get("text")).get("format"))
    if first(given, "responseMimeType", "response_mime_type") == "application/json":
        return {"type": "json_object"}
    if wanted.get("type") == "json_schema" and "json_schema" not in wanted:
        schema = {key: value for key, value in wanted.items() if key != "type"}
        return {"type": "json_schema", "json_schema": schema}
    return wanted if wanted.get("type") in ("json_object", "json_schema") else {}
