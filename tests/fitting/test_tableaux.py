import json
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog
from scipy.special import log_softmax
from scipy.stats import chi2

import lexevo
from lexevo import InputError

CLEAN = "Input,Output,Frequency,A,B\nx,p,30,0,0\nx,q,10,1,0\ny,p,80,0,0\ny,q,10,0,1\n"


@pytest.fixture
def saved(tmp_path):
    def save(text, name="tableau.csv"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return save


def write_arrays(path, frequencies, violations):
    rows = [
        ",".join(map(str, [f"i{i}", f"o{k}", frequencies[i, k], *violations[i, k]]))
        for i, k in np.ndindex(frequencies.shape)
    ]
    names = ",".join(f"C{j}" for j in range(violations.shape[2]))
    path.write_text("\n".join([f",,,{names}", *rows]))
    return path


def test_a_case_with_a_closed_form(saved):
    fit = lexevo.learn(saved(CLEAN))
    assert fit.weights == pytest.approx({"A": np.log(3), "B": np.log(8)})
    errors = {"A": (1 / 30 + 1 / 10) ** 0.5, "B": (1 / 80 + 1 / 10) ** 0.5}
    assert fit.standard_errors == pytest.approx(errors)
    likelihood = np.log([3 / 4, 1 / 4, 8 / 9, 1 / 9]) @ [30, 10, 80, 10]
    assert fit.log_likelihood == pytest.approx(likelihood)
    assert fit.aic == pytest.approx(4 - 2 * likelihood)
    assert fit.bic == pytest.approx(2 * np.log(130) - 2 * likelihood)
    assert fit.predictions["expected"].tolist() == pytest.approx([30, 10, 80, 10])
    assert fit.notes == []
    assert "Prior: none" in repr(fit)
    assert pickle.loads(pickle.dumps(fit)).predictions.equals(fit.predictions)


@pytest.mark.parametrize(
    "text",
    [
        "\t\t\tA\tB\n\t\t\ta\tb\nx\tp\t30\n\tq\t10\t1\t\ny\tp\t80\t\t\n\tq\t10\t\t1\n",
        "Wugs, 2024\n\n" + CLEAN,
        "Input,Output,A,B,Frequency\nx,p,0,0,30\nx,q,1,0,10\ny,p,0,0,80\ny,q,0,1,10",
        ",UR,Gloss,SR,A,Count,B\n0,x,dog,p,0,30,0\n1,x,dog,q,1,10,0\n2,y,,p,0,80,0\n3,y,,q,0,10,1",
        '\t\t\tA\tB\nx\t"pa\t30\n\tp"a\t10\t1\ny\t"pa\t80\n\tp"a\t10\t\t1\n',
        "\ufeff" + CLEAN.replace(",", ";").replace("30", "30,0").replace("\n", ";\r"),
        "INPUT, output ,FREQ,A,B\nx,p,30,0,0\ny,p,80,0,0\n,,,,\nx,q,10,1,0\ny,q,10,0,1\n",
    ],
)
def test_other_forms_of_the_file(saved, text):
    assert lexevo.learn(saved(text)).weights == pytest.approx({"A": np.log(3), "B": np.log(8)})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Input,Output,*VoicedObs,B\nx,p,1,0\nx,q,0,1", "must be input, candidate and frequency"),
        (CLEAN.replace("Input,Output", "Output,Gloss"), "must be input, candidate and frequency"),
        ("ID,Input,Output,Frequency,A\n1,x,p,1,0", "'ID' stands apart"),
        ("input,output,hidden,probability,A\nx,p,(p),1,0", "hidden structure"),
        (CLEAN.partition("\n")[0] + "\nx,p,1,0,no" * 50 + "\nx,q,1,0,1", "line 52: .* mixes text"),
        (CLEAN.partition("\n")[2], "starts with a header"),
        (CLEAN.replace("A,B", "A,A"), "two constraints are named 'A'"),
        (CLEAN.replace("A,B", ",B"), "column 4 has no constraint name"),
        (CLEAN.replace("10,1,0", "10,*,0"), r"line 3: '\*' is not a number"),
        (CLEAN.replace("10,1,0", "10,1,0,1"), "line 3: this row has more cells"),
        (CLEAN.replace("80", "-80"), "line 4: a frequency cannot be negative"),
        (CLEAN.replace("80", "1e200"), "line 4: a number is over the limit"),
        (CLEAN + "Total,,130,1,1", "line 6: the candidate"),
        ("Input,Output,Frequency,A\n", "no candidates"),
        ("Input,Output,Frequency,A\nx,p,0,1", "Every frequency is 0"),
    ],
)
def test_wrong_files(saved, text, message):
    with pytest.raises(InputError, match=message):
        lexevo.learn(saved(text))


@pytest.mark.parametrize("copies", [1, 30])
def test_columns_go_by_name_and_text_is_left_out(saved, copies):
    rows = [f'"x{n}","p",0,30,"ok"\n"x{n}","q",1,10,\n' for n in range(copies)]
    fit = lexevo.learn(saved("Input,Output,F,Frequency,Notes\n" + "".join(rows)))
    assert fit.weights == pytest.approx({"F": np.log(3)})
    assert fit.notes == ["Columns of text were left out: 'Notes'."]
    assert fit.predictions["candidate"].tolist() == ["p", "q"] * copies


def test_weights_are_nonnegative_unless_asked(saved):
    path = saved(CLEAN.replace("x,p,30", "x,p,5"))
    assert lexevo.learn(path).weights["A"] == 0
    assert "At the bound of 0" in lexevo.learn(path).notes[0]
    assert lexevo.learn(path, nonnegative=False).weights["A"] == pytest.approx(-np.log(2))


def test_priors_are_matched_by_name(saved):
    path = saved(",,,A,B\n,,,a,b\n" + CLEAN.partition("\n")[2])
    expected = lexevo.learn(path, mu={"A": 1, "B": 3}, sigma={"A": 0.5, "B": 2}).weights
    ours, theirs = saved("Name,Mu,Sigma\nb,3,2\nA,1,0.5", "p.csv"), saved("B,3,8\nA,1,0.5", "q.csv")
    assert lexevo.learn(path, prior=ours).weights == expected
    assert lexevo.learn(path, prior=theirs, prior_format="grammar-tool").weights == expected
    assert lexevo.learn(path, prior=saved("A,1,0.5", "r.csv"), mu=3, sigma=2).weights == expected
    moved = saved("Sigma,Constraint,Why,Mu\n2,B,guess,3\n0.5,A,,1", "s.csv")
    assert lexevo.learn(path, prior=moved).weights == expected
    assert list(lexevo.learn(path, prior=ours, without="a").weights) == ["B"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("A,0,1", "no σ for B"),
        ("A,0,1\nC,0,1", "line 2: Unknown constraint 'C'"),
        ("A,0,1\nA,0,2", "has a prior already"),
        ("A,0,0\nB,0,1", "above 0"),
        ("name,mu,sigma2\nA,0,1\nB,0,1", "holds σ²"),
        ("name,sigma,other\nA,1,2\nB,1,2", "needs the columns"),
    ],
)
def test_wrong_priors(saved, text, message):
    with pytest.raises(InputError, match=message):
        lexevo.learn(saved(CLEAN), prior=saved(text, "prior.csv"))


def test_what_the_data_leave_open_is_named(saved):
    path = saved(
        ",,,Fine,Twin,Copy,Idle,Fatal\n"
        "x,p,30,0,0,0,2\n,q,10,1,0,0,2\n,r,0,0,0,0,2,1\ny,p,8\n,q,2,0,1,1\n"
    )
    fit = lexevo.learn(path)
    assert fit.infinite == ("Fatal",)
    assert fit.unidentifiable == (("Twin", "Copy"), ("Idle",))
    assert fit.parameters == 3
    errors = json.loads(json.dumps(fit.to_dict(), allow_nan=False))["standard_errors"]
    assert errors.pop("Fine") == pytest.approx((1 / 30 + 1 / 10) ** 0.5)
    assert set(errors.values()) == {None}
    held = lexevo.learn(path, sigma=10)
    assert held.infinite == ()
    assert held.unidentifiable == fit.unidentifiable
    assert held.standard_errors["Idle"] == pytest.approx(10)


def can_run_away(frequencies, violations, nonnegative):
    """Whether some direction never lowers a chosen candidate and raises one, by one large LP."""
    rows = np.concatenate([violations[i] - violations[i, k] for i, k in np.argwhere(frequencies)])
    bounds = (0 if nonnegative else -1, 1)
    return linprog(-rows.sum(axis=0), -rows, np.zeros(len(rows)), bounds=bounds).fun < -1e-6


def check_random_tableau(folder, seed):
    rng = np.random.default_rng(seed)
    shape = rng.integers([1, 2, 1], [8, 5, 7])
    violations = rng.integers(0, rng.choice([2, 4, 500]), shape) * (rng.random(shape) < 0.6)
    frequencies = rng.integers(0, rng.choice([2, 50, 10**6]), shape[:2]) * (
        rng.random(shape[:2]) < 0.7
    )
    frequencies[0, 0] += 1
    bounded, sigma = rng.random() < 0.5, rng.choice([np.inf, np.inf, 1e-8, 0.1, 1, 1e4])
    mu = 0 if sigma == np.inf else rng.choice([0, 2])
    path = write_arrays(folder / "random.csv", frequencies, violations)
    fit = lexevo.learn(path, mu=mu, sigma=sigma, nonnegative=bounded)

    weights = np.array(list(fit.weights.values()))
    logs = log_softmax(-violations @ weights, axis=1)
    assert fit.converged
    assert fit.log_likelihood == pytest.approx((frequencies * logs).sum(), abs=1e-5)
    residuals = frequencies - frequencies.sum(axis=1, keepdims=True) * np.exp(logs)
    slope = np.einsum("ik,ikj->j", residuals, violations) + (weights - mu) / sigma**2
    slope = np.where(bounded & (weights == 0), slope.clip(max=0), slope)
    assert abs(slope).max() <= 1e-9 * (frequencies.sum() * violations.max() + sigma**-2)
    assert not bounded or weights.min() >= 0
    assert not np.isnan(list(fit.standard_errors.values())).any()
    runs_away = sigma == np.inf and can_run_away(frequencies, violations, bounded)
    assert bool(fit.infinite) == runs_away
    assert all(fit.standard_errors[name] == np.inf for name in fit.infinite)


@settings(max_examples=200)
@given(st.integers(0, 2**32))
def test_random_tableaux_reach_their_optimum(tmp_path_factory, seed):
    check_random_tableau(tmp_path_factory.getbasetemp(), seed)


def test_likelihood_ratio(saved):
    path = saved(CLEAN)
    full, reduced = lexevo.learn(path), lexevo.learn(path, without=["A"])
    test = lexevo.likelihood_ratio(full, reduced)
    statistic = 2 * (30 * np.log(1.5) + 10 * np.log(0.5))
    assert (test.added, test.degrees_of_freedom) == (("A",), 1)
    assert (test.statistic, test.p) == pytest.approx((statistic, chi2.sf(statistic, 1)))
    with pytest.raises(InputError, match="Compare their AIC"):
        lexevo.likelihood_ratio(reduced, lexevo.learn(path, constraints="A"))
    with pytest.raises(InputError, match="same data"):
        lexevo.likelihood_ratio(reduced, lexevo.learn(saved(CLEAN.replace("80", "8"))))


def test_repeated_candidates_are_noted(saved):
    assert "more than once" in lexevo.learn(saved(CLEAN + "x,p,3,0,0\nx,q,1,1,0")).notes[0]


def test_names_are_escaped_in_html(saved):
    page = lexevo.learn(saved(",,,<b>,<i>\nx,p,1\n,q,0,1,1"))._repr_html_()
    assert "<b>" not in page
    assert page.count("&lt;b&gt;") == 3


@pytest.mark.parametrize(
    ("sigma", "log_likelihood"), [(None, -790.8007), (10, -790.8010), (1, -792.0732)]
)
def test_hungarian_agrees_with_maxent_ot(shared_data, sigma, log_likelihood):
    folder = shared_data / "maxent" / "tableaux"
    fit = lexevo.learn(folder / "sample_hu_wug.txt", sigma=sigma)
    known = pd.read_csv(folder / "sample_hu_wug.weights.tsv", sep="\t", index_col=[0, 1])
    assert fit.log_likelihood == pytest.approx(log_likelihood, abs=0.001)
    assert fit.weights == pytest.approx(dict(known["weight"][str(sigma).lower()]), abs=0.01)


def test_maxent_ot_samples_agree(shared_data):
    folder = shared_data / "maxent" / "tableaux"
    prior = folder / "sample_bias_file_otsoft.txt"
    fits = [lexevo.learn(path, prior=prior).weights for path in folder.glob("sample_data_*")]
    assert fits == [fits[0]] * 3


@pytest.mark.parametrize("rare", [False, True])
def test_a_large_table_gets_the_exact_optimum_and_errors(tmp_path, rare):
    """Its search starts from a sample of the inputs, which may miss a rare constraint."""
    rng = np.random.default_rng(0)
    marks = rng.poisson(0.7, (1500, 2, 3))
    if rare:
        marks[::2, :, 0] = marks[40:, :, 0] = 0
    gaps = marks[:, 1] - marks[:, 0]
    firsts = rng.binomial(10, 1 / (1 + np.exp(-gaps @ [0.5, 1, 2])))
    rows = [
        ",".join(map(str, [i, k, abs(10 * k - firsts[i]), *marks[i, k]]))
        for i, k in np.ndindex(1500, 2)
    ]
    (tmp_path / "large.csv").write_text("\n".join([",,,A,B,C", *rows]))
    fit = lexevo.learn(tmp_path / "large.csv", nonnegative=False)
    p = 1 / (1 + np.exp(-gaps @ [*fit.weights.values()]))
    covariance = np.linalg.inv((gaps.T * 10 * p * (1 - p)) @ gaps)
    assert abs(covariance @ ((firsts - 10 * p) @ gaps)).max() < 1e-10
    assert [*fit.standard_errors.values()] == pytest.approx(covariance.diagonal() ** 0.5, rel=1e-5)
