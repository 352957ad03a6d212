from pathlib import Path

import numpy as np
import pytest

from mainaxis import MainaxisError, check, explain
from mainaxis.exact.checking.amounts import parse_amounts

ANSWERS = Path(__file__).parents[2] / "examples" / "answers"
FOUR = "2,4; 3,3; 4,2; 5,5"
SKEW = "1,2; 3,3; 4,7; 8,5; 9,9"  # Covariance [[23/2, 15/2], [15/2, 41/5]].
UNITS_APART = "0.00013,52000; 0.00021,61000; 0.00008,75500; 0.0004,43000"
TIED = "1,0,0; 0,1,0; 0,0,1"


def outcome(**answer):
    return [each.slip or each.verdict for each in check(answer).marks]


def test_the_four_point_solution_has_two_independent_slips():
    feedback = check(ANSWERS / "four-points-wrong.toml")
    verdicts = ["right", "wrong", "follows", "follows", "follows", "follows", "wrong"]
    assert [each.verdict for each in feedback.marks] == verdicts
    assert not feedback
    assert feedback.first_wrong.step == "scatter"
    assert feedback.first_wrong.remark == "Row 1, column 2 is given as −2, but should be 1."
    assert feedback.marks[-1].remark.startswith("Each score is 2 times")
    assert "wrong order" in feedback.marks[4].remark
    assert "⎡  9/4  −3/4 ⎤ + ⎡ 1/4  1/4 ⎤" in feedback.to_text()


def test_the_eight_point_solution_goes_wrong_at_the_mean():
    feedback = check(ANSWERS / "eight-points-wrong.toml", lang="zh")
    assert feedback.first_wrong.step == "mean"
    slips = [each.slip or each.verdict for each in feedback.marks]
    assert slips == ["wrong", "wrong", "wrong", "not_normalised", "count_scores"]
    assert "第 1 个变量的均值写成了 5.5，应为 5。" in feedback.to_text()
    assert "given as 10.3929, but" in feedback.marks[1].remark


def test_the_right_solution_is_right():
    assert check(ANSWERS / "six-points-right.toml").all_right


@pytest.mark.parametrize(
    "steps",
    [
        {"eigenvalues": "2, 1.3"},
        {"eigenvalues": "2"},
        {"covariance": "1.666…; 0.333..., 5/3", "correlation": 0.2},
        {"eigenvectors": "±(1, 1)/根号2, (±1, ∓1)/√2"},
        {"data": "1,-2,0; -2,5,0; 0,0,2", "matrix": True, "eigenvalues": "3 ± 2√2, 2"},
        {"covariance": "1.67 0.33; 0.33 1.67", "eigenvalues": "2.00, 1.34"},
        {"covariance": "1/3 * [[5, 1], [1, 5]]", "correlation": [[1, 0.2], [0.2, 1]]},
        {"components": "(-1,-1)ᵀ/sqrt(2), 1/√2(−1，1)"},
        {"components": {"PC1": [0.7, 0.7]}, "scores": {"pc1": "-0.70, -0.70, -0.70, 2.10"}},
        {"scores": [[0.71, -1.41], [0.71, 0], [0.71, 1.41], [-2.12, 0]]},
        {"scores": "(-1, -1, -1, 3)/√2; (-2, 0, 2, 0)/√2"},
        {"covariance": "1/3 [5 1; 1 5]", "components": "1/√2 (1, 1)", "mean": "3.5 (3 + 1/2)"},
        {"ddof": 0, "covariance": "5/4, 1/4; 1/4, 5/4"},
        {"scale": True, "eigenvalues": [1.2, 0.8], "scores": "(-1,-1,-1,3)*√(3/10)"},
        {"data": SKEW, "eigenvalues": "17.5, 2.2", "components": {"PC1": "0.7809, 0.6247"}},
        {"data": "1,-2,0; -2,5,0; 0,0,2", "matrix": True, "eigenvalues": "3 + 2√2, 2, 3-2√2"},
        {"eigenvalues": "2, 1.3333×10⁰", "components": "2^(-1/2) (1, 1)", "mean": "35*10^-1, 3.5"},
        {"data": SKEW, "components": "[0.779 -0.627; 0.627 0.779]ᵀ"},
        {"data": UNITS_APART, "eigenvalues": "192062500, 7.27×10⁻⁹"},
        {"scores": {"PC2": [-1.414213562373094, 1e-16, 1.414213562373096, -2e-16]}},
        {"data": "1001,0; 1004,1; 1006,5", "mean": [1004, 2]},
    ],
)
def test_rounding_signs_and_spellings_are_accepted(steps):
    assert set(outcome(**{"data": FOUR} | steps)) == {"right"}


@pytest.mark.parametrize(
    ("steps", "marks"),
    [
        ({"mean": "14, 14"}, ["mean_sum"]),
        ({"mean": "14/3, 14/3"}, ["mean_divisor"]),
        ({"mean": "3.5"}, ["count"]),
        ({"mean": "4, 4"}, ["wrong"]),
        ({"scatter": "54, 50; 50, 54"}, ["no_centring"]),
        ({"scatter": "5/4, 1/4; 1/4, 5/4"}, ["scatter_divided"]),
        ({"scatter": np.eye(4).tolist()}, ["samples_for_variables"]),
        ({"covariance": "26/3, 10/3; 10/3, 26/3"}, ["scatter_squared"]),
        ({"covariance": "1.25, .25; .25, 1.25", "eigenvalues": "1.5, 1"}, ["divisor_n", "follows"]),
        ({"covariance": "5/3, 1/3; 1/3, 5/3", "ddof": 0}, ["divisor_less"]),
        ({"eigenvalues": "1.5, 1"}, ["divisor_n"]),
        ({"covariance": "1, 0.2; 0.2, 1"}, ["is_correlation"]),
        ({"correlation": "5/3, 1/3; 1/3, 5/3"}, ["is_covariance"]),
        ({"eigenvalues": "0.6, 0.4"}, ["eigenvalue_shares"]),
        ({"eigenvalues": "2, 1.332…"}, ["rounding"]),
        (  # The scores come from the vector that was still in the calculator.
            {"components": "0.71, -0.71", "scores": "-1.414, 0, 1.414, 0"},
            ["order", "follows"],
        ),
        ({"eigenvalues": "6, 4"}, ["no_divisor"]),
        ({"eigenvalues": "1.2, 0.8"}, ["scaled"]),
        ({"eigenvalues": "2, 4/3", "scale": True}, ["not_scaled"]),
        ({"eigenvalues": "2, 1.34"}, ["rounding"]),
        ({"eigenvalues": "2, 1"}, ["wrong"]),
        ({"eigenvalues": "4/3, 2", "components": "(1,-1)/√2"}, ["eigenvalue_order", "follows"]),
        ({"components": "(1,-1)/√2, (1,1)/√2"}, ["order", "order"]),
        ({"components": "1, 1", "scores": "-1, -1, -1, 3"}, ["not_normalised", "follows"]),
        ({"components": "1., 1e0"}, ["not_normalised"]),
        ({"data": UNITS_APART, "eigenvalues": "192062500, 5.00e-7"}, ["wrong"]),
        ({"components": "0.6, 0.8"}, ["wrong"]),
        ({"components": "0, 0"}, ["wrong"]),
        ({"scores": "(6, 6, 6, 10)/√2"}, ["no_centring"]),
        ({"scores": "(-2, 0, 2, 0)/√2"}, ["order"]),
        ({"scores": "(-1, 1, -1, 3)/√2"}, ["wrong"]),
        ({"scores": "(-1, -1, -1, 3)/√2", "scale": True}, ["not_standardised"]),
        ({"data": SKEW, "components": "0.779, -0.627; 0.627, 0.779"}, ["columns"] * 2),
        ({"mean": "3, 3", "scatter": "6, 2; 2, 6"}, ["wrong", "follows"]),
        ({"mean": "3, 3", "scatter": "5, 1; 1, 5"}, ["wrong", "right"]),
        (
            {"data": "5/3,0; 0,1", "matrix": True, "eigenvalues": "1.67, 1", "components": "0, 1"},
            ["right", "order"],
        ),
    ],
)
def test_the_usual_slips_are_named(steps, marks):
    assert outcome(**{"data": FOUR} | steps) == marks
    for lang in ("en", "zh"):
        assert "{" not in check({"data": FOUR} | steps, lang=lang).to_text()


def test_any_basis_of_a_tied_eigenspace_is_right_but_it_must_be_a_basis():
    basis = "(1,-1,0)/√2, (1,1,-2)/√6, (1,1,1)/√3"
    assert outcome(data=TIED, components=basis, scores="(1,-1,0)/√2") == ["right"] * 4
    assert outcome(data=TIED, components="0.80,-0.27,-0.53") == ["right"]
    assert outcome(data=TIED, scores="(1,0,-1)/√2") == ["right"]
    assert outcome(data=TIED, components=basis, scores="(1,0,-1)/√2")[-1] != "right"
    assert outcome(data=TIED, components="(1,-1,0)/√2, (1,0,-1)/√2")[1] == "not_perpendicular"
    assert outcome(data=TIED, components="(1,1,0)/√2") == ["wrong"]


@pytest.mark.parametrize("seed", range(12))
def test_a_rounded_solution_is_right_and_any_entry_off_is_found(seed):
    rng = np.random.default_rng(seed)
    exercise = {"data": rng.integers(-9, 10, (6, 2 + seed % 3)).tolist(), "scale": seed % 2 == 1}
    solution = explain(**exercise)
    steps = ("mean", "scatter", "covariance", "correlation", "eigenvalues", "components", "scores")
    values = {step: np.array(getattr(solution, step), float) for step in steps}

    def marked():
        return check(exercise | {s: np.char.mod("%.3f", v).tolist() for s, v in values.items()})

    assert marked().all_right
    step = steps[seed % len(steps)]
    values[step].flat[rng.integers(values[step].size)] += 0.1
    assert marked().first_wrong.step == step


@pytest.mark.parametrize(
    ("text", "value", "tolerance"),
    [
        ("1.50", 1.5, 0.005),
        ("-3√2/2", -(4.5**0.5), 0),
        ("(5 - √9)/4", 0.5, 0),
        ("1.0/2", 0.5, 0.025),
    ],
)
def test_an_amount_knows_its_rounding(text, value, tolerance):
    assert parse_amounts(text)[:2] == pytest.approx((value, tolerance))


@pytest.mark.parametrize(
    ("lines", "problem"),
    [
        ("", "nothing to check"),
        ("mean = [7/2, 7/2]", "not valid TOML.*quotation marks"),
        ("component = [1, 1]", "Did you mean components"),
        ("mean = '3 1/2, 3 1/2'", "both by commas and by spaces"),
        ("mean = 'exit(), 1'", "In mean: 'exit' is not a number"),
        ("mean = '1/0, 1'", "divides by zero"),
        ("mean = '1/2√2, 1'", "above or below the line"),
        ("mean = '1, 1⅓'", "'⅓' is not a number"),
        ("mean = '√-1, 9^9^9'", "not a finite real number"),
        ("scatter = '[5 1; 1]ᵀ'", "not equally long"),
        ("scores = {PC1 = [1], pc1 = [2]}", "given twice"),
        ("mean = [nan, 1]", "not a number"),
        ("mean = '" + "(" * 999 + "'", "nested too deeply"),
        ("scatter = [[5, 1], [1]]", "Row 2 has length 1"),
        ("scores.PC3 = [1]", "no PC3"),
        ("[components]\nPC1 = [1, 1]\nscores = [1]", "Put it above"),
        ("mean = '" + "1," * 300_000 + "'", "more than 400,000 characters"),
        ("mean = '(" + "1," * 999 + ")" + "*1" * 999 + "'", "too many factors"),
        ("mean = [0x" + "f" * 9999 + "]", "exponent beyond"),
        ("scale = 'yes'", "true or false"),
    ],
    ids=lambda text: text[:24],
)
def test_a_bad_file_is_explained(tmp_path, lines, problem):
    path = tmp_path / "answer.toml"
    path.write_text(f"data = '{FOUR}'\n{lines}")
    with pytest.raises(MainaxisError, match=problem):
        check(path)


@pytest.mark.filterwarnings("error")
def test_a_wild_answer_is_just_wrong():
    steps = {
        "mean": "1e50*1e50, 1",
        "covariance": "1e-50*1e-50, 1e50; 1e50, 1",
        "scores": "1,2,3,4",
    }
    assert outcome(data=FOUR, scale=True, **steps) == ["wrong"] * 3


def test_a_data_file_s_gaps_are_left_out_and_mentioned(tmp_path):
    (tmp_path / "points.csv").write_text("x,y\n2,4\n3,3\n9,\n4,2\n5,5\n")
    feedback = check({"data": str(tmp_path / "points.csv"), "mean": "3.5, 3.5"})
    assert feedback.all_right
    assert "Left out 1 row" in feedback.to_text()


def test_a_file_keeps_trailing_zeros_and_finds_its_data_beside_it(tmp_path):
    (tmp_path / "points.csv").write_text("x,y\n2,4\n3,3\n4,2\n5,5\n")
    path = tmp_path / "answer.toml"
    for digits, right in (("1.3", True), ("1.30", False)):
        text = f"Data = 'points.csv'\r\n[answer]\r\neigenvalues = [2, {digits}]"
        path.write_bytes(text.encode("utf-8-sig"))
        assert check(path).all_right is right


def test_a_miscopied_matrix_is_shown_as_it_was_given():
    text = check({"data": "2,1; 1,2", "matrix": True, "covariance": "2,1; 1,3"}).to_text()
    assert "We are given" in text
    assert "n − 1" not in text


@pytest.mark.parametrize("data", ["a\0.csv", "\x1bc.csv", "\u202e"])
def test_control_characters_in_the_data_are_spelt_out(data):
    with pytest.raises(MainaxisError, match="is not a number") as error:
        check({"data": data, "mean": [1]})
    assert all(line.isprintable() for line in str(error.value).split("\n"))
