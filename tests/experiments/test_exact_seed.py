import pytest

import lexevo

SMALL = {"network": "small-world", "speakers": 8, "concepts": 40, "generations": 4}


@pytest.mark.parametrize("share_network", [False, True])
def test_the_first_replicate_is_the_community_of_that_seed(share_network):
    settings = SMALL | {"share_network": share_network}
    results = lexevo.run(seed=5, exact_seed=True, replicates=2, **settings)
    model = lexevo.SpeechCommunity(rng=5, **settings)
    model.run_model()
    rates = model.datacollector.community_columns()["violation_rate"].tolist()
    first, second = (rows.tolist() for _, rows in results.model.groupby("run")["violation_rate"])
    assert first == rates != second
    assert results.command.endswith("--exact-seed --seed 5")


def test_an_analysis_chooses_its_own_seeds(tmp_path):
    (path := tmp_path / "saved.toml").write_text(
        "exact_seed = true\ngenerations = 1\nconcepts = 20"
    )
    lexevo.sensitivity(
        path,
        free={"coinage_selection": (0, 1)},
        seed=5,
        out=tmp_path / "out",
        report=False,
        samples=8,
    )
    (manifest,) = (tmp_path / "out").rglob("run.json")
    assert 5 not in lexevo.load(manifest.parent).runs["seed"].tolist()


def test_a_folder_does_not_mix_the_two_kinds_of_seed(tmp_path):
    lexevo.run(seed=5, out=tmp_path, report=False, **SMALL)
    with pytest.raises(lexevo.InputError, match="without an exact seed"):
        lexevo.run(seed=5, exact_seed=True, out=tmp_path, report=False, **SMALL)
