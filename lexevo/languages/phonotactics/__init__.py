"""Grammars of whole words, in the files and notation of the UCLA Phonotactic Learner."""
