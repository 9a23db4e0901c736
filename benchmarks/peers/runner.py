"""Runs in the peers' environment, and so imports nothing of ours.

Each peer keeps its defaults, except where it must get our prompt or would be needlessly slow.
"""

import json
import os
import random
import sys
import time
from collections.abc import Callable, Iterable
from functools import cached_property, partial
from itertools import compress
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

SHAP_SAMPLES = 64
"""ContextCite's budget. shap's own default, over 2,000, takes some twenty minutes a question."""

Row = dict[str, Any]


class Runner:
    """A job holds `facts`, and the prompt's text `before` and `after` them."""

    def __init__(self, model: str, threads: int, max_new_tokens: int) -> None:
        torch.set_num_threads(threads)
        self.name = model
        self.decoding = {"max_new_tokens": max_new_tokens, "do_sample": False}
        self.tokens = 0
        self._warm = {"tracllm"}  # It is not timed.

    @cached_property
    def tokenizer(self) -> Any:
        return AutoTokenizer.from_pretrained(self.name)

    @cached_property
    def model(self) -> Any:
        return self._counted(AutoModelForCausalLM.from_pretrained(self.name, dtype=torch.float32))

    def run(self, method: str, **job: Any) -> Row:
        """Time one job. A method's first use is rehearsed, so that imports and loading are free."""
        work: Callable[..., Row] = getattr(self, method.replace("-", "_"))
        if method not in self._warm:
            work({"before": "", "after": "\nSay yes.", "facts": ["A.", "B."]}, rehearsal=True)
            self._warm.add(method)
        random.seed(0)
        np.random.seed(0)
        self.tokens = 0
        started, used = time.perf_counter(), time.process_time()
        row = work(job)
        times = {"seconds": time.perf_counter() - started, "processor": time.process_time() - used}
        return {**row, **times, "tokens": self.tokens}

    def context_cite(self, job: Row, rehearsal: bool = False) -> Row:
        # It downloads a sentence splitter at import, which facts on lines of their own do not need.
        with patch("nltk.download"):
            from context_cite import ContextCiter
            from context_cite.context_partitioner import BaseContextPartitioner
        facts = job["facts"]

        class Lines(BaseContextPartitioner):  # type: ignore[misc]
            num_sources = len(facts)

            def split_context(self) -> None:
                """The facts come split."""

            def get_source(self, index: int) -> str:
                return str(facts[index])

            def get_context(self, mask: Any = None) -> str:
                return "\n".join(facts if mask is None else compress(facts, mask))

        citer = ContextCiter(
            self.model,
            self.tokenizer,
            "\n".join(facts),
            job["after"],
            generate_kwargs=self._decoding(rehearsal),
            prompt_template=job["before"].replace("{", "{{").replace("}", "}}")
            + "{context}{query}",
            partitioner=Lines("\n".join(facts)),
            **({"num_ablations": 2} if rehearsal else {}),
        )
        if "spans" in job:
            # It takes no answer as an argument, but keeps the one that it wrote here.
            citer._cache["output"] = citer._get_prompt_ids(return_prompt=True)[1] + job["answer"]
            scores = np.array([citer.get_attributions(*s, verbose=False) for s in job["spans"]])
        else:
            scores = citer.get_attributions(verbose=False)
        return self._row(citer.response, scores, citer.num_ablations + 1)

    def rag_exp(self, job: Row, rehearsal: bool = False) -> Row:
        model = self._rag_exp_model

        def prompt(query: str, contexts: list[str], **_: Any) -> list[dict[str, str]]:
            return _messages(job, contexts)

        with patch("Interpretable_RAG.generation.create_rag_prompt", prompt):
            # It also explains the question's words by default, which nobody else here pays for.
            model.explain_generate(
                "?", job["facts"], max_samples_query=0, **self._decoding(rehearsal)
            )
        scores = model.shap("context").mean(axis=1)
        answer = model.tokenizer.convert_tokens_to_string(model.gen_tokens)
        return self._row(answer, scores, len(model._exp_logits) + 1)

    def captum(self, job: Row, rehearsal: bool = False) -> Row:
        from captum.attr import FeatureAblation, LLMAttribution, TextTemplateInput

        facts = job["facts"]
        prompt = TextTemplateInput(lambda *kept: self._text(job, filter(None, kept)), facts)
        answer = self._generate(job, rehearsal)
        # One pass for each ablation, where its default takes one for each answer token.
        result = LLMAttribution(FeatureAblation(self.model), self.tokenizer).attribute(
            prompt, target=torch.tensor(answer), forward_in_tokens=False
        )
        return self._row(self.tokenizer.decode(answer), result.seq_attr, len(facts) + 1)

    def shap(self, job: Row, rehearsal: bool = False) -> Row:
        import shap

        facts, answer = job["facts"], self._generate(job, rehearsal)
        seen = []

        def value(masks: Any) -> Any:
            seen.extend(masks)
            return np.array([self._log_prob(job, compress(facts, m), answer) for m in masks])

        explainer = shap.KernelExplainer(value, np.zeros((1, len(facts))))
        scores = explainer.shap_values(np.ones(len(facts)), nsamples=SHAP_SAMPLES, silent=True)
        return self._row(self.tokenizer.decode(answer), scores, len(seen))

    def tracllm(self, job: Row) -> Row:
        """Its five best of the `passages`, for a black box that answers by the job's `rules`."""
        from tracllmkit import PerturbationBasedAttribution, wrap_prompt
        from tracllmkit.utils import get_top_k

        sent, instructions = [], len(wrap_prompt("", []))

        def query(prompt: str) -> str:
            sent.append(len(prompt) - instructions)
            return next(a for needed, a in job["rules"] if all(text in prompt for text in needed))

        answer = query(wrap_prompt(job["question"], job["passages"]))
        # It tells a black box by its name.
        tracer = PerturbationBasedAttribution(SimpleNamespace(name="gpt", query=query), verbose=0)
        _, ids, scores, *_ = tracer.attribute(job["question"], job["passages"], answer)
        found = [int(index) for index in get_top_k(ids, scores, tracer.K)[0]]
        return {"found": found, "characters": sum(sent), "calls": len(sent)}

    def plain_loop(self, job: Row, rehearsal: bool = False) -> Row:
        """One ordinary forward pass for each of the job's `subsets`."""
        answer = self.tokenizer.encode(job.get("answer", "yes"), add_special_tokens=False)
        answer += [self.tokenizer.eos_token_id] if job.get("ended") else []
        subsets = [[job["facts"][i] for i in subset] for subset in job.get("subsets", [[0]])]
        return {"values": [self._log_prob(job, facts, answer) for facts in subsets]}

    @cached_property
    def _rag_exp_model(self) -> Any:
        from Interpretable_RAG import ExplainableAutoModelForGeneration

        model = ExplainableAutoModelForGeneration.from_pretrained(self.name, dtype=torch.float32)
        # It reads the last position of padded batches, and leaves the assistant's turn unopened.
        model.tokenizer.padding_side = "left"
        model.tokenizer.apply_chat_template = partial(
            model.tokenizer.apply_chat_template, add_generation_prompt=True
        )
        return self._counted(model)

    def _counted(self, model: Any) -> Any:
        def count(_: Any, inputs: tuple[torch.Tensor]) -> None:
            self.tokens += inputs[0].numel()

        model.get_input_embeddings().register_forward_pre_hook(count)
        return model

    def _decoding(self, rehearsal: bool) -> Row:
        return self.decoding | ({"max_new_tokens": 2} if rehearsal else {})

    def _text(self, job: Row, facts: Iterable[str]) -> str:
        messages = _messages(job, facts)
        return str(
            self.tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True)
        )

    def _generate(self, job: Row, rehearsal: bool) -> list[int]:
        ids = self.tokenizer.encode(self._text(job, job["facts"]), add_special_tokens=False)
        written = self.model.generate(torch.tensor([ids]), **self._decoding(rehearsal))
        return list(written[0, len(ids) :].tolist())

    def _log_prob(self, job: Row, facts: Iterable[str], answer: list[int]) -> float:
        ids = self.tokenizer.encode(self._text(job, facts), add_special_tokens=False)
        logits = self.model(torch.tensor([ids + answer[:-1]]), use_cache=False).logits
        log_probs = logits[0, len(ids) - 1 :].log_softmax(-1)
        return float(log_probs[range(len(answer)), answer].sum())

    def _row(self, answer: str, scores: Any, calls: int) -> Row:
        text = answer.removesuffix(self.tokenizer.eos_token).strip()
        return {"answer": text, "scores": scores.tolist(), "calls": calls}


def _messages(job: Row, facts: Iterable[str]) -> list[dict[str, str]]:
    return [{"role": "user", "content": job["before"] + "\n".join(facts) + job["after"]}]


def main() -> None:
    # The peers print as they work, so results leave by a copy of the standard output.
    results = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    runner = Runner(**json.loads(sys.argv[1]))
    with torch.no_grad():
        for line in sys.stdin:
            print(json.dumps(runner.run(**json.loads(line))), file=results, flush=True)


if __name__ == "__main__":
    main()
