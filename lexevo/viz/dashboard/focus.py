"""What the user is looking at."""

from dataclasses import dataclass, replace

from lexevo.errors import InputError, unknown
from lexevo.viz.dashboard.live import LiveRun

WORDS_A_PAGE = 30


def tabs(run: LiveRun) -> list[str]:
    return ["Community", *["Patterns"] * run.whole_phonology, "Speaker", "Concept"]


@dataclass(frozen=True)
class Focus:
    """`speaker` is a label, since positions change as others leave. None means the first."""

    tab: str = "Community"
    speaker: str | None = None
    concept: int = 0
    page: int = 0
    by_age: bool = False
    pattern: str = ""
    stems: str = ""

    def moved(self, run: LiveRun, part: str, text: str) -> "Focus":
        """The focus after a click or an entry in the page."""
        match part:
            case "tab" if text in tabs(run):
                return replace(self, tab=text)
            case "colour":
                return replace(self, by_age=text == "age")
            case "pattern":
                return replace(self, pattern=text)
            case "wug test":
                return replace(self, stems=text)
            case "page":
                return replace(self, page=max(0, self.page + (1 if text == "next" else -1)))
            case "speaker":
                run.model.network.index(text)
                return replace(self, tab="Speaker", speaker=text)
            case "disputed":
                return replace(self, concept=run.disputed_concept())
            case "concept":
                if not (text.isdecimal() and len(text) < 20):
                    raise InputError(f"A concept is a whole number, not {text!r:.80}.")
                return replace(self, tab="Concept", concept=run.model.vocabulary.concept(int(text)))
        raise unknown("view", text, tabs(run))

    def within(self, run: LiveRun) -> "Focus":
        """This focus, in a run whose language may differ from the last."""
        concepts = run.model.vocabulary.size
        page = min(self.page, (concepts - 1) // WORDS_A_PAGE)
        patterns = run.model.language.restrictions or ("",)
        return replace(
            self,
            tab=self.tab if self.tab in tabs(run) else "Community",
            concept=self.concept if self.concept < concepts else 0,
            page=page,
            pattern=self.pattern if self.pattern in patterns else patterns[0],
        )
