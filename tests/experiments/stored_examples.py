"""What the files in format_2 were made from."""

import lexevo


class Counting(lexevo.Speaker):
    steps_taken = lexevo.State(0)

    def step(self):
        self.steps_taken += 1 + self.index


LIVING = {
    "network": "ring",
    "speakers": 6,
    "concepts": 12,
    "monomorphemes": 12,
    "coinages": 8,
    "encounters": 12,
    "generations": 6,
    "aptness": 1,
    "lifespan": 3,
    "word_histories": True,
    "measures": ["word_age"],
    "groups": {"few": {"size": 2, "constraints": "blind"}},
    "events": [
        {"generation": 1, "action": "borrow", "count": 2},
        {"generation": 2, "action": "migrate", "count": 1},
        {"generation": 5, "action": "set", "settings": {"encounter_selection": 3}},
    ],
}
PHONOLOGY = {
    "language": "english-phonotactics",
    "learner": "optimum",
    "concepts": 30,
    "coinages": 20,
    "generations": 2,
    "collect_speakers_every": 0,
}
SWEEPS = {
    "living": LIVING | {"vary": {"coinage_selection": [0.5, 1]}},
    "phonology": PHONOLOGY,
}
CHECKPOINTS = {
    "living": (LIVING, {"speaker_class": Counting}),
    "phonology": (PHONOLOGY | {"measures": ["shuffle_ratios"]}, {}),
}


def ending(model):
    """Words, ages and states are exact on any machine. Weights may round differently."""
    return [
        [list(map(str, speaker.lexicon)), int(speaker.age), int(getattr(speaker, "steps_taken", 0))]
        for speaker in model.speakers
    ]
