"""Does a bottleneck in numbers, or an influx of adult learners, change a settled bias?"""

from command_line import read_arguments

quick, sweep = read_arguments(__doc__)
SPEAKERS, SURVIVORS, NEWCOMERS = 20, 2, 10
onset, relief, last = (50, 150, 200) if quick else (1000, 1300, 2500)


def influx(words_heard):
    """Newcomers take the local words. Until `relief`, their places go to further adult learners."""
    arrival = {"action": "immigrate", "count": NEWCOMERS, "group": "newcomers", "words": "local"}
    limit = {"action": "set", "group": "newcomers"}
    return [
        {"generation": onset, **limit, "settings": {"bottleneck": words_heard}},
        {"generation": onset, **arrival},
        {"generation": relief, **limit, "settings": {"bottleneck": None}},
    ]


HISTORIES = {
    "undisturbed": [],
    "two survivors": [
        {"generation": onset, "action": "decline", "count": SPEAKERS - SURVIVORS},
        {"generation": relief, "action": "grow", "count": SPEAKERS - SURVIVORS},
    ],
    "newcomers hear all": influx(None),
    "newcomers hear 300": influx(300),
    "newcomers hear 50": influx(50),
}
names = ["undisturbed", "two survivors", "newcomers hear 300"] if quick else HISTORIES
sweep(
    "histories",
    network="complete",
    speakers=SPEAKERS,
    aptness=1,
    groups={"newcomers": {"size": 0}},
    points=[
        {"condition": name, "events": HISTORIES[name], "onset": onset, "relief": relief}
        for name in names
    ],
    labels=["onset", "relief"],
    paired=True,
    generations=last,
    replicates=2 if quick else 10,
    collect_every=25,
)
