"""Build the list of words that pages mask, from WordNet 3.0.

    apt-get install wordnet-base
    python analysis/build_masked_words.py /usr/share/wordnet

A word is listed if any of its senses is in the usage domain of ethnic slurs, obscenity or
disparagement, or is defined as an offensive, obscene or vulgar term. A word with an innocent sense
too stays listed, because a coined compound has no context to say which sense is meant. The only
exceptions are the everyday words below.
"""

import argparse
import re
from collections.abc import Iterator
from pathlib import Path

from build_english import entries, words_of

DOMAINS = {"06718862": "ethnic slur", "07124340": "obscenity", "06717170": "disparagement"}
DEFINED_AS_OFFENSIVE = re.compile(r"(offensive|obscene|vulgar) (terms?|slang) for")
# The next two lists are model-labelled. A mask on these words would itself suggest the insult.
EVERYDAY = words_of(
    "black boy bull butch dirt effeminacy effeminateness fairy guinea indian jerry mick mickey "
    "nip paddy pansy peter queen screw screwing shaft slit snatch sob softness spade suit taco "
    "throwaway tom tool touchy-feely unmanliness womanishness"
) | {"black person", "the trots"}
# WordNet has these without a mark.
UNMARKED = words_of(
    "bitch blowjob bollock bugger dildo gyp homo jism mongolism mongoloid mulatto negress retard "
    "sambo slut spastic squaw tit titty wank wanker whore"
)


def marked_words(wordnet: Path) -> Iterator[str]:
    for part in ("noun", "verb", "adj", "adv"):
        for line in entries(wordnet / f"data.{part}"):
            record, _, gloss = line.partition(" | ")
            fields = record.split()
            lemmas = fields[4 : 4 + 2 * int(fields[3], 16) : 2]
            # A pointer's last field numbers the lemma that it is about, or is 0 for all of them.
            marked = {
                int(fields[place + 3][:2], 16)
                for place, field in enumerate(fields)
                if field == ";u" and fields[place + 1] in DOMAINS
            }
            if DEFINED_AS_OFFENSIVE.match(gloss):
                marked.add(0)
            for number, lemma in enumerate(lemmas, 1):
                if marked & {0, number}:
                    yield lemma.partition("(")[0].replace("_", " ").lower()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("wordnet", type=Path, help="the folder that holds data.noun")
    bundled = Path(__file__).parents[1] / "lexevo" / "phonology" / "data" / "masked_words.txt"
    parser.add_argument("--out", type=Path, default=bundled, help="default: the package's list")
    arguments = parser.parse_args()
    words = set(marked_words(arguments.wordnet)) - EVERYDAY | UNMARKED
    arguments.out.write_text("".join(f"{word}\n" for word in sorted(words)), "utf-8", newline="\n")


if __name__ == "__main__":
    main()
