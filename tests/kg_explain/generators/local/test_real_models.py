from itertools import combinations

import pytest

from kg_explain.generators.messages import Message
from perturb.games.oracle import Reply
from tests.local_models import load_local
from tests.tiny_models import PlainLoop

pytestmark = pytest.mark.model

FLAN, SMOL = "google/flan-t5-small", "HuggingFaceTB/SmolLM2-135M-Instruct"
FACTS = ["Zorb was born in Lima.", "Owls hunt at night.", "Zorb is a painter."]


def ask(facts, question="Where was Zorb born?"):
    return (Message("user", "\n".join([*facts, f"Question: {question}\nAnswer:"])),)


@pytest.fixture(scope="module")
def flan():
    return load_local(FLAN, max_new_tokens=16)


@pytest.fixture(scope="module")
def smol():
    return load_local(SMOL, max_new_tokens=16)


@pytest.mark.parametrize("name", ["flan", "smol"])
def test_the_answer_is_read_from_the_facts_and_scored_exactly(name, request):
    model = request.getfixturevalue(name)
    prompts = [ask(kept) for size in (3, 2, 0) for kept in combinations(FACTS, size)]
    replies = model.generate(prompts)
    answer = replies[0]
    assert "Lima" in answer.text
    scores = model.score(prompts, answer)
    assert [score.greedy for score in scores] == [reply.text == answer.text for reply in replies]
    assert not scores[-1].greedy
    assert "".join(scores[0].pieces) == answer.text
    plain = PlainLoop(model.identity["name"])
    ids = [
        *plain.tokenizer.encode(answer.text, add_special_tokens=False),
        plain.tokenizer.eos_token_id,
    ]
    for prompt, score in zip(prompts, scores, strict=True):
        expected = plain.log_probs(prompt, ids[:-1])[range(len(ids)), ids].sum()
        assert score.log_prob == pytest.approx(float(expected), abs=1e-3)
    weights = model.attention(prompts[0], FACTS)
    assert weights[0] == max(weights)


def test_the_start_of_an_answer_is_not_greedy(smol):
    (answer,) = smol.generate([ask(FACTS)])
    start = Reply(answer.text.split()[0], ended=False)
    assert smol.score([ask(FACTS)], start)[0].greedy is False


def test_letters_that_flan_cannot_write_come_from_the_prompt(flan):
    prompt = ask(["Zorb was born in Reykjavík.", FACTS[1]])
    (answer,) = flan.generate([prompt])
    (score,) = flan.score([prompt], answer)
    assert (answer.text, "".join(score.pieces), score.greedy) == ("Reykjavík", "Reykjavík", True)
    # To the model this is the same prompt, but its answer is spelt otherwise.
    assert not flan.score([ask(["Zorb was born in Reykjavīk.", FACTS[1]])], answer)[0].greedy


def test_a_letter_that_cannot_be_restored_is_marked_and_still_scored(flan):
    ids, _ = flan.codec.encode_answer("Reykjavík", "")
    marked = flan.codec.decode(ids, "Nothing like it.")
    assert marked == "Reykjav\ufffdk"
    assert flan.codec.encode_answer(marked, "")[0] == ids


def test_the_end_token_in_a_fact_stays_text(flan):
    (ids,) = flan.codec.encode([flan.codec.render(ask(["A </s> B <extra_id_0> <pad>"]))])
    tokenizer = flan.codec.tokenizer
    special = set(tokenizer.all_special_ids) - {tokenizer.unk_token_id}
    assert [token for token in ids if token in special] == [tokenizer.eos_token_id]
