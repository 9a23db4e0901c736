"""Between text and token ids, for prompts and for answers."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import accumulate, pairwise
from typing import Any

from jinja2 import TemplateError

from graph_store.errors import InputError
from kg_explain.generators.local.engine import END, Tokens, first_line
from kg_explain.generators.messages import Message, Messages, as_text
from kg_explain.generators.reasoning import CLOSING, OPENING

UNWRITABLE = "\ufffd"
"""Shown where the model wrote its unknown token and the prompt does not tell what it meant."""

_UNASSIGNED = "\ue000"  # In no vocabulary, and unlike U+FFFD not dropped by normalisers.
_GAPPED_WORD = re.compile(rf"[\w{UNWRITABLE}]*{UNWRITABLE}[\w{UNWRITABLE}]*")


class Codec:
    """One model's conventions: its chat template, how an answer starts and what ends it."""

    def __init__(self, tokenizer: Any, network: Any) -> None:
        self.tokenizer = tokenizer
        self._causal = not network.config.is_encoder_decoder
        self._chat = self._causal and bool(tokenizer.chat_template)
        added = tokenizer.added_tokens_decoder
        special = {i: token.content for i, token in added.items() if token.special}
        self._special = set(special)
        names = "|".join(re.escape(name) for name in special.values() if len(name) > 1)
        self._special_text = re.compile(f"(?={names or '(?!)'})(.)")
        self._is_unknown = cache(lambda text: tokenizer.unk_token_id in self._ids(text))
        self._has_gaps = self._is_unknown(_UNASSIGNED)
        self._spaced = self._chat and self._template_spaces_answers()
        self.stops = self._find_stops(network.generation_config)
        self.opening: Tokens = () if self._causal else self._find_opening(network)
        """What an encoder-decoder model's decoder reads before the answer."""

    def render(self, prompt: Messages) -> str:
        """The very text that is tokenised."""
        turns = [Message(turn.role, self.defuse(as_text(turn))) for turn in prompt]
        if self._chat:
            text = self._apply_template(turns, add_generation_prompt=True)
            # Some templates open the reasoning whatever they are told, as DeepSeek-R1's does.
            return f"{text}\n{CLOSING}\n\n" if text.rstrip().endswith(OPENING) else text
        return "\n\n".join(turn.content for turn in turns)

    def defuse(self, text: str) -> str:
        """Break up special tokens with a space, so that a fact cannot end a turn or the input."""
        return self._special_text.sub(r"\1 ", text.encode(errors="replace").decode())

    def encode(self, texts: Sequence[str]) -> list[Tokens]:
        """The ids of rendered prompts."""
        return [tuple(ids) for ids in self._tokenise(list(texts))["input_ids"]] if texts else []

    def offsets(self, text: str) -> list[tuple[int, int]]:
        """Where each token of a rendered prompt starts and ends."""
        return list(self._tokenise(text, return_offsets_mapping=True)["offset_mapping"])

    def lead(self, rendered: str) -> str:
        """What the model writes between this prompt and its answer's first word."""
        spaced = self._spaced if self._chat else self._causal and not rendered[-1:].isspace()
        return " " if spaced else ""

    def encode_answer(self, text: str, lead: str) -> tuple[Tokens, tuple[str, ...]]:
        """The answer's ids, and the piece of `text` that each stands for."""
        if not text:
            return (), ()
        body = text.encode(errors="replace").decode()
        body = body.replace(UNWRITABLE, _UNASSIGNED) if self._has_gaps else body
        # After a line break, because some tokenizers put a space before the start of a text.
        anchor = "\n" if self._causal else ""
        skipped = self._ids(anchor)
        if self._ids(anchor + lead + body)[: len(skipped)] != skipped:
            anchor, skipped = "", []
        whole = self.tokenizer(
            anchor + lead + body,
            add_special_tokens=False,
            split_special_tokens=True,
            return_offsets_mapping=self.tokenizer.is_fast,
        )
        ids = tuple(whole["input_ids"][len(skipped) :])
        if self.tokenizer.is_fast:
            ends = [end - len(anchor + lead) for _, end in whole["offset_mapping"][len(skipped) :]]
        else:
            ends = [len(self._text(ids[: count + 1])) for count in range(len(ids))]
        cuts = accumulate([0, *ends[:-1], len(text)], max)
        return ids, tuple(text[start:end] for start, end in pairwise(cuts))[: len(ids)]

    def decode(self, answer: Tokens, rendered: str) -> str:
        """The answer's text, with characters the model cannot write taken from the prompt."""
        text = self._text(answer)
        if not self._has_gaps or UNWRITABLE not in text:
            return text
        unknown = "".join(re.escape(c) for c in set(rendered) if self._is_unknown(c))

        def restore(word: re.Match[str]) -> str:
            parts = word[0].split(UNWRITABLE)
            if not unknown or not any(parts):
                return word[0]
            pattern = f"[{unknown}]+".join(map(re.escape, parts))
            found = set(re.findall(rf"(?<!\w){pattern}(?!\w)", rendered))
            return str(found.pop()) if len(found) == 1 else word[0]

        return _GAPPED_WORD.sub(restore, text)

    def _text(self, answer: Tokens) -> str:
        gap = self.tokenizer.unk_token_id if self._has_gaps else None
        kept = [i for i in answer if i != END and (i == gap or i not in self._special)]
        text: str = self.tokenizer.decode(kept, clean_up_tokenization_spaces=False)
        return (text.replace(self.tokenizer.unk_token, UNWRITABLE) if gap in kept else text).strip()

    def _tokenise(self, text: str | list[str], **options: bool) -> Any:
        # A chat template writes the start token itself.
        return self.tokenizer(text, add_special_tokens=not self._chat, verbose=False, **options)

    def _ids(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(text, add_special_tokens=False))

    def _apply_template(self, turns: Sequence[Message], *, add_generation_prompt: bool) -> str:
        try:
            return str(
                self.tokenizer.apply_chat_template(
                    [turn.to_request() for turn in turns],
                    tokenize=False,
                    add_generation_prompt=add_generation_prompt,
                    enable_thinking=False,  # Else a reasoning model spends the answer on thoughts.
                )
            )
        except TemplateError as error:
            raise InputError(
                f"The model's chat template refuses these messages: {first_line(error)}. "
                "Change their roles, or choose another model."
            ) from error

    def _template_spaces_answers(self) -> bool:
        chat = [Message("user", "Why?"), Message("assistant", "So.")]
        asked = self._apply_template(chat[:1], add_generation_prompt=True)
        return self._apply_template(chat, add_generation_prompt=False).startswith(asked + " ")

    def _find_stops(self, generation: Any) -> frozenset[int]:
        declared = generation.eos_token_id
        stops = {*(declared if isinstance(declared, list) else [declared])}
        stops.add(self.tokenizer.eos_token_id)
        if self._causal and not self._chat:
            # A plain model would go on to invent the next question.
            texts = self.tokenizer.batch_decode([[i] for i in range(len(self.tokenizer))])
            stops.update(i for i, text in enumerate(texts) if "\n" in text)
        return frozenset(stops - {None})

    def _find_opening(self, network: Any) -> Tokens:
        generation = network.generation_config
        starts = (generation.decoder_start_token_id, generation.bos_token_id)
        start = next((i for i in starts if i is not None), self.tokenizer.pad_token_id)
        # Targets of the BART family begin with a marker of their own.
        empty = self.tokenizer(text_target="")["input_ids"]
        return (start, *(empty[:1] if empty and empty[0] not in self.stops else ()))
