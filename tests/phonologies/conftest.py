import pytest

import lexevo
from tests.phonologies import invented


@pytest.fixture(scope="session")
def file(tmp_path_factory):
    return invented.write(tmp_path_factory.mktemp("invented"))


@pytest.fixture(scope="session")
def language(file):
    return lexevo.load_language(file)


@pytest.fixture(scope="session")
def six_patterns(shared_data, tmp_path_factory):
    """The six patterns whose counts, weights and fixed points were found independently."""
    voiced, voiceless, sibilants = "B D G V DH Z ZH JH", "P T K F TH S SH CH", "S Z SH ZH CH JH"
    lists = (shared_data / "compounds" / "en_wordnet").as_posix()
    path = tmp_path_factory.mktemp("six") / "six.toml"
    path.write_text(f"""
compounds = "{lists}_compounds.tsv"
monomorphemes = "{lists}_monomorphemes.tsv"
[phonotactics]
geminate = "geminate"
sibilants = "ban: {sibilants} / {sibilants}"
voiced-voiceless = "ban: {voiced} / {voiceless}"
voiceless-voiced = "ban: {voiceless} / {voiced}"
stop-nasal = "ban: P T K B D G / M N NG"
vowels = "ban: [+syl] / [+syl]"
""")
    with pytest.warns(UserWarning, match="Columns not used"):
        return lexevo.load_language(path)
