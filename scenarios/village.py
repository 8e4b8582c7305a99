"""The village: the paper's speakers, talking to each other along the ties of the karate club."""

from command_line import read_arguments

import lexevo

quick, options = read_arguments(__doc__)
print(lexevo.run("village", replicates=2 if quick else 32, **options))
