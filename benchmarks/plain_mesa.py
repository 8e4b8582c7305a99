"""The default model as one would first write it in Mesa, sharing no code with lexevo.

It is the baseline of the speed benchmark, and a second implementation for the tests.
"""

import math

import mesa

# Columns: *p(+)p *t(+)p *pp *tp *p+p *t+p
VIOLATIONS = {
    "pp": (1, 0, 1, 0, 0, 0),
    "tp": (0, 1, 0, 1, 0, 0),
    "p+p": (1, 0, 0, 0, 1, 0),
    "t+p": (0, 1, 0, 0, 0, 1),
}
SCHEDULE = ((0.1, 0.01), (0.01, 0.001), (0.001, 0.0001))


class PlainSpeaker(mesa.Agent):
    """A word is a pair of a class and an identity."""

    def __init__(self, model, lexicon):
        super().__init__(model)
        self.lexicon = list(lexicon)
        self.weights = [0.0] * 6

    def odds(self, word_class):
        return math.exp(
            -sum(w * v for w, v in zip(self.weights, VIOLATIONS[word_class], strict=True))
        )

    def learn(self):
        data = ["tp"] * len(self.lexicon) + [word_class for word_class, _ in self.lexicon]
        classes = list(VIOLATIONS)
        self.weights = [0.0] * 6
        for plasticity, decay in SCHEDULE:
            self.random.shuffle(data)
            for heard in data:
                [said] = self.random.choices(classes, [self.odds(c) for c in classes])
                for j, (a, b) in enumerate(zip(VIOLATIONS[said], VIOLATIONS[heard], strict=True)):
                    if a != b:
                        self.weights[j] += plasticity * (a - b) - decay * self.weights[j]

    def consider(self, concept, word):
        new, held = self.odds(word[0]), self.odds(self.lexicon[concept][0])
        if self.random.random() < new / (new + held):
            self.lexicon[concept] = word


class PlainCommunity(mesa.Model):
    def __init__(self, graph, *, concepts=2000, coinages=200, encounters=2000, rate=0.5, rng=None):
        super().__init__(rng=rng)
        self.concepts, self.coinages, self.encounters = concepts, coinages, encounters
        lexicon = [("p+p" if c < rate * concepts else "t+p", object()) for c in range(concepts)]
        at = {node: PlainSpeaker(self, lexicon) for node in graph}
        self.speakers = list(at.values())
        self.links = [(at[u], at[v]) for u, v in graph.to_directed().edges]

    def step(self):
        pick = self.random.choice
        self.agents.do("learn")
        for _ in range(self.coinages):
            word = (pick(("p+p", "t+p")), object())
            pick(self.speakers).consider(self.random.randrange(self.concepts), word)
        for _ in range(self.encounters * len(self.speakers) if self.links else 0):
            (speaker, hearer), concept = pick(self.links), self.random.randrange(self.concepts)
            hearer.consider(concept, speaker.lexicon[concept])

    def violation_rate(self):
        words = [word for speaker in self.speakers for word in speaker.lexicon]
        return sum(word_class == "p+p" for word_class, _ in words) / len(words)

    def agreement(self):
        same = sum(a == b for u, v in self.links for a, b in zip(u.lexicon, v.lexicon, strict=True))
        return same / (len(self.links) * self.concepts)
