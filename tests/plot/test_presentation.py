"""Labels, fonts, files, and good manners towards the user's matplotlib."""

import io
import itertools
import json
import subprocess
import sys
import warnings
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from matplotlib.figure import Figure
from matplotlib.image import imread
from matplotlib.patches import FancyArrowPatch
from matplotlib.path import Path as Line
from matplotlib.text import Annotation

import mainaxis
from mainaxis import InputError, plot
from mainaxis.cli import main
from mainaxis.plot import fonts

OF_ROWS = [plot.projection, plot.scores, plot.biplot, plot.outliers]
OF_RESULT = [plot.scree, plot.correlation_circle, plot.loadings, plot.contributions]
ODD_NAMES = ["$x^$ and $", "_hidden", "</svg><script>", "a\x00b"]


def draw(function, result, data, **options):
    return function(result, data, **options) if function in OF_ROWS else function(result, **options)


@pytest.mark.parametrize("function", OF_ROWS + OF_RESULT)
def test_a_given_ax_is_used_and_no_style_changes(arrests, function):
    before = dict(matplotlib.rcParams)
    figure = Figure()
    ax, other = figure.subplots(1, 2, sharex=True, sharey=True)
    assert draw(function, arrests[0].keep(2), arrests[1], ax=ax) is ax
    plot.svg(ax)
    assert ax.has_data()
    assert not other.has_data()
    assert dict(matplotlib.rcParams) == before


@pytest.mark.parametrize("size", [(6.4, 5.4), (4.5, 4), (11, 7)])
@pytest.mark.parametrize("name", ["arrests", "decathlon", "gasoline"])
def test_labels_overlap_neither_each_other_nor_the_arrows(request, name, size):
    result, frame = request.getfixturevalue(name)
    ax = plot.biplot(result, frame, n_labels=25)
    ax.figure.set_size_inches(size)  # after the labels were made
    ax.figure.draw_without_rendering()
    labels = [t for t in ax.texts if t.get_visible() and not isinstance(t, Annotation)]
    arrows = [patch._posA_posB for patch in ax.patches if isinstance(patch, FancyArrowPatch)]
    assert sum(label.get_text() in result.columns for label in labels) == len(arrows)
    boxes = [label.get_window_extent() for label in labels]
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))
    assert all(ax.bbox.contains(*corner) for box in boxes for corner in box.corners())
    lines = [Line(ax.transData.transform(arrow)) for arrow in arrows]
    assert not any(line.intersects_bbox(box, filled=False) for line in lines for box in boxes)


@pytest.mark.parametrize("function", OF_ROWS + OF_RESULT)
def test_nothing_is_cut_off(gasoline, function):
    ax = draw(function, gasoline[0].keep(3), gasoline[1])
    ax.figure.draw_without_rendering()
    page = ax.figure.bbox.padded(1)
    assert all(page.contains(*corner) for corner in ax.get_tightbbox().corners())


@pytest.mark.parametrize("function", [plot.biplot, plot.loadings, plot.contributions])
def test_names_stay_text(arrests, function):
    frame = arrests[1].set_axis(ODD_NAMES, axis=1)
    options = {"groups": ODD_NAMES[:2] * 25} if function is plot.biplot else {}
    ax = draw(function, mainaxis.pca(frame, scale=True), frame, **options)
    texts = [*ElementTree.fromstring(plot.svg(ax)).itertext()]
    for name in [*ODD_NAMES[:3], r"a\x00b"]:
        assert texts.count(name) == 1 + (name in options.get("groups", ()))


@pytest.mark.parametrize("name", ["picture.png", "picture.pdf"])
def test_chinese_is_drawn_with_real_glyphs(tmp_path, name):
    if fonts._family_with("身") is None:
        pytest.skip("no Chinese font is installed")
    frame = pd.DataFrame([(1, 2), (2, 1), (4, 5)], ["甲", "乙", "丙"], ["身高", "体重"])
    result = mainaxis.pca(frame)
    with warnings.catch_warnings(action="error"):
        for function in OF_ROWS[:3] + OF_RESULT if name.endswith("png") else [plot.biplot]:
            ax = draw(function, result, frame, lang="zh")
            ax.figure.savefig(tmp_path / name, dpi=30)  # matplotlib warns of each missing glyph
    plot.save(ax, tmp_path / name)
    assert (tmp_path / name).stat().st_size < 200_000


def test_without_a_font_one_warning_says_what_to_install(monkeypatch, tmp_path):
    monkeypatch.setattr(fonts, "_family_with", lambda _: None)
    data = [(1, 2), (2, 1), (4, 5)]
    with warnings.catch_warnings(record=True, action="default") as caught:
        plot.save(plot.projection(mainaxis.pca(data), data, lang="zh"), tmp_path / "a.png")
    (warning,) = caught
    assert "fonts-wqy-microhei" in str(warning.message)


def test_a_font_installed_after_matplotlib_listed_them_is_found(monkeypatch):
    if fonts._family_with("身") is None:
        pytest.skip("no Chinese font is installed")
    manager = fonts.font_manager.fontManager
    monkeypatch.setattr(manager, "ttflist", [e for e in manager.ttflist if "mpl-data" in e.fname])
    monkeypatch.setattr(fonts, "_fallbacks", {})
    assert "Last" not in fonts._family_with.__wrapped__("身")


@pytest.mark.parametrize(
    ("suffix", "start"), [("png", b"\x89PNG"), ("PDF", b"%PDF"), ("svg", b"<?xml")]
)
def test_a_picture_is_saved_the_same_each_time(arrests, tmp_path, suffix, start):
    paths = [tmp_path / f"{number}.{suffix}" for number in (1, 2)]
    for path in paths:
        plot.save(plot.correlation_circle(arrests[0]), path, dpi=50)
    assert paths[0].read_bytes().startswith(start)
    assert paths[0].read_bytes() == paths[1].read_bytes()
    assert sorted(tmp_path.iterdir()) == paths


def test_a_failure_leaves_the_old_file(arrests, tmp_path):
    (path := tmp_path / "a.png").write_text("old")
    ax = plot.scree(arrests[0])
    with pytest.raises(InputError, match=r"\.png, \.svg or \.pdf"):
        plot.save(ax, tmp_path / "a.gif")
    ax.set_title(r"$\nonsense$")
    with pytest.raises(ValueError, match="nonsense"):
        plot.save(ax, path)
    assert [own.read_text() for own in tmp_path.iterdir()] == ["old"]


def test_inline_svg_lists_each_row_where_its_marker_is(arrests):
    root = ElementTree.fromstring(plot.svg(plot.scores(*arrests)))
    points = json.loads(root.get("data-points"))
    assert [name for _, _, name in points] == [*arrests[1].index]
    uses = [(float(use.get("x")), float(use.get("y"))) for use in root.findall(".//{*}use")]
    apart = np.abs(np.array([point[:2] for point in points])[:, None] - uses).max(axis=2)
    assert apart.min(axis=1).max() < 0.1


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_extreme_units_keep_their_shares(arrests, unit):
    result = mainaxis.pca(arrests[1] * unit)
    shares = [bar.get_height() for bar in plot.scree(result).patches]
    np.testing.assert_allclose(shares, mainaxis.pca(arrests[1]).explained_ratio)


def test_pyplot_is_used_only_by_those_who_use_it():
    script = """
import sys, mainaxis
result = mainaxis.pca([(1, 2), (2, 1), (4, 5)])
mainaxis.plot.scree(result)
assert "matplotlib.pyplot" not in sys.modules
import matplotlib; matplotlib.use("agg")
from matplotlib import pyplot
assert mainaxis.plot.scree(result).figure is pyplot.gcf()
with mainaxis.plot.offscreen():
    mainaxis.plot.scree(result)
print(pyplot.get_fignums())
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[1]\n"


@pytest.mark.parametrize(
    ("options", "shown"),
    [
        ("usarrests.csv --plot-components PC1,3", "PC3 (8.9%)"),
        ("usarrests.csv --plot-kind biplot", "UrbanPop"),
        ("usarrests.csv --plot-kind outliers -k 2", "Alaska"),
        ("usarrests.csv --plot-kind scree", "Parallel analysis"),
        ("usarrests.csv --plot-kind contributions --plot-components 2", "Contribution to PC2"),
        ("usarrests.csv --plot-kind loadings -k 2", "Loading"),
        ("harman74.csv --matrix", "Arrows show correlations"),
    ],
)
def test_fit_draws_each_kind(examples, tmp_path, options, shown):
    name, *rest = options.split()
    arguments = ["fit", str(examples / name), "--scale", *rest, "--plot", str(tmp_path / "a.svg")]
    done = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert done.exit_code == 0, done.output
    assert shown in (tmp_path / "a.svg").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--plot-kind scree", "Name the picture's file"),
        ("--plot a.jpg", ".png, .svg or .pdf"),
        ("--plot a.png --matrix --plot-kind biplot", "a matrix has none"),
        ("--plot a.png --plot-kind scree --plot-components 1", "does not apply"),
        ("--plot a.png --plot-components one", "such as 1,3"),
        ("--plot a.png --plot-kind biplot -k 1", "Keep more"),
    ],
)
def test_fit_refuses_a_senseless_picture(examples, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    arguments = ["fit", str(examples / "iris.csv"), *options.split()]
    done = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert done.exit_code
    assert message in done.output
    assert not [*tmp_path.iterdir()]


def test_long_names_stand_beyond_their_arrows():
    matrix = pd.read_csv(Path(__file__).parents[2] / "examples" / "harman74.csv", index_col=0)
    with plot.offscreen(5.4):
        ax = plot.correlation_circle(mainaxis.pca_from_matrix(matrix))
    ax.figure.draw_without_rendering()
    labels = [text for text in ax.texts if not isinstance(text, Annotation)]
    assert all(label.get_visible() and label.get_position()[0] > 0 for label in labels)


@pytest.mark.parametrize("spreads", [(10, 6, 0.05), (10, 0.5, 0.3), (1, 1, 9), (3, 2, 2)])
def test_space_fills_its_picture_and_names_its_rows(spreads):
    data = np.random.default_rng(0).normal(size=(8, 3)) * spreads
    ax = plot.projection(mainaxis.pca(data), data, labels=[*"abcdefgh"])
    ax.figure.savefig(image := io.BytesIO(), format="png", dpi=50)
    inked = np.flatnonzero((imread(io.BytesIO(image.getvalue())) < 1).any(axis=(1, 2)))
    assert np.diff([0, *inked, 50 * ax.figure.get_figheight()]).max() < 0.6 * 50
    assert len({text.get_text() for text in ax.texts if text.get_visible()} & {*"abcdefgh"}) > 5
