"""Real architectures with random weights, small enough to check against plain loops."""

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

CHAT = (
    "{% for m in messages %}<|start|>{{ m.role }}\n{{ m.content }}<|end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|start|>assistant\n{% endif %}"
)
FACTS = [
    "Paris is the capital of France.",
    "Lima is the capital of Peru.",
    "The Seine flows through Paris.",
    "Peru borders Chile.",
    "France borders Spain.",
]
_SIZES = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4}
_LLAMA = {**_SIZES, "intermediate_size": 48, "num_key_value_heads": 2, "initializer_range": 0.3}
_BART = {
    f"{side}_{name}": size
    for side in ("encoder", "decoder")
    for name, size in (("layers", 1), ("attention_heads", 2), ("ffn_dim", 32))
}
CONFIGS = {
    "llama": ("llama", {**_LLAMA, "max_position_embeddings": 256}),
    "mistral": ("mistral", {**_LLAMA, "sliding_window": None}),
    "qwen2": ("qwen2", _LLAMA),
    "qwen3": ("qwen3", {**_LLAMA, "head_dim": 16}),
    "gpt2": ("gpt2", {"n_embd": 32, "n_layer": 2, "n_head": 4, "initializer_range": 0.3}),
    "sliding": ("mistral", {**_LLAMA, "sliding_window": 24}),
    "state-space": ("mamba", {"hidden_size": 16, "num_hidden_layers": 1, "initializer_range": 1.0}),
    "alibi": ("bloom", {"hidden_size": 32, "n_layer": 2, "n_head": 4, "initializer_range": 0.3}),
    "t5": ("t5", {"d_model": 32, "d_kv": 8, "d_ff": 48, "num_layers": 2, "num_heads": 4,
                  "feed_forward_proj": "gated-gelu", "initializer_factor": 2.0,
                  "decoder_start_token_id": 0}),
    "bart": ("bart", {**_BART, "d_model": 32, "init_std": 0.5, "decoder_start_token_id": 1}),
}  # fmt: skip


def save_tiny_model(folder, kind, seed=0):
    """Write a model of this kind and its tokenizer. Some have a chat template."""
    tokenizer = tiny_tokenizer()
    model_type, options = CONFIGS[kind]
    ids = {"pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2}
    config = transformers.AutoConfig.for_model(
        model_type, vocab_size=len(tokenizer), **ids, **options
    )
    torch.manual_seed(seed)
    network = auto_class(config).from_config(config)
    if kind in ("mistral", "qwen2", "qwen3"):
        # Norms start at one and biases at zero, which would hide a pass that forgot them.
        for weight in (weight for weight in network.parameters() if weight.dim() == 1):
            weight.data += 0.3 * torch.randn_like(weight)
    # Settings that a greedy decoder must ignore.
    network.generation_config.update(do_sample=True, temperature=3.0, repetition_penalty=5.0)
    network.save_pretrained(folder)
    if kind in ("llama", "mistral", "qwen2", "qwen3", "sliding", "alibi"):
        tokenizer.chat_template = CHAT
    tokenizer.save_pretrained(folder)
    return str(folder)


def auto_class(config):
    name = "AutoModelForSeq2SeqLM" if config.is_encoder_decoder else "AutoModelForCausalLM"
    return getattr(transformers, name)


class PlainLoop:
    """The oracle: an untouched copy of the model, one whole sequence at a time, with no cache."""

    def __init__(self, folder):
        config = transformers.AutoConfig.from_pretrained(folder)
        self.network = auto_class(config).from_pretrained(folder, dtype=torch.float32)
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(folder)

    def ids(self, prompt):
        if not self.tokenizer.chat_template:
            return self.tokenizer.encode(prompt[0].content)
        turns = [turn._asdict() for turn in prompt]
        return self.tokenizer.apply_chat_template(turns, add_generation_prompt=True)["input_ids"]

    @torch.no_grad()
    def log_probs(self, prompt, written):
        """One row for each place of the answer, and one for the place after it."""
        ids, config = self.ids(prompt), self.network.config
        if config.is_encoder_decoder:
            target = torch.tensor([[config.decoder_start_token_id, *written]])
            out = self.network(input_ids=torch.tensor([ids]), decoder_input_ids=target)
        else:
            out = self.network(input_ids=torch.tensor([[*ids, *written]]), use_cache=False)
        return out.logits[0, -len(written) - 1 :].log_softmax(-1)

    def ends_answer(self, token):
        by_line = not self.tokenizer.chat_template and not self.network.config.is_encoder_decoder
        is_break = by_line and "\n" in self.tokenizer.decode([token])
        return token == self.tokenizer.eos_token_id or is_break

    def generate(self, prompt, limit):
        written = []
        while len(written) < limit:
            token = int(self.log_probs(prompt, written)[-1].argmax())
            if self.ends_answer(token):
                break
            written.append(token)
        return self.tokenizer.decode(written, skip_special_tokens=True).strip(), len(
            written
        ) < limit


def tiny_tokenizer():
    core = Tokenizer(models.BPE())
    core.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    core.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=320,
        special_tokens=["<|pad|>", "<|start|>", "<|end|>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    core.train_from_iterator(FACTS, trainer)
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=core, pad_token="<|pad|>", bos_token="<|start|>", eos_token="<|end|>"
    )
