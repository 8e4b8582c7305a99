"""The paper's simulation: one speaker, whose lexicon passes to a new learner each generation."""

from command_line import read_arguments

import lexevo

quick, options = read_arguments(__doc__)
print(lexevo.run("martin2011", replicates=4 if quick else 32, **options))
