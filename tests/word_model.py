"""A scripted language model whose tokens are words."""

from perturb.games.oracle import Reply


class WordModel:
    can_score = False
    deterministic = True

    def __init__(self, answer, window=None):
        self.answer, self.window = answer, window
        self.identity = {"name": "words", "max_new_tokens": 4}
        self.prompts = []

    def count_tokens(self, prompt):
        return sum(len(message.content.split()) for message in prompt)

    def generate(self, prompts):
        self.prompts += prompts
        return [
            Reply(self.answer("\n".join(m.content for m in prompt)), self.count_tokens(prompt) + 1)
            for prompt in prompts
        ]


def reads_chain(prompt):
    lines = prompt.splitlines()
    hops = [("Ronnie Rocket", "David Lynch"), ("David Lynch", "Missoula")]
    found = all(any(a in line and b in line for line in lines) for a, b in hops)
    return "Missoula" if found else "Los Angeles"
