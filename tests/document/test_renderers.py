import shutil
import subprocess
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt
from rich.cells import cell_len

from mainaxis.document import (
    Bullets,
    Document,
    Figure,
    Formula,
    Heading,
    Link,
    Listing,
    Math,
    Matrix,
    Paragraph,
    Strong,
    Table,
    grid,
    phrase,
    shown,
)

NAMES = [
    "<script>alert(1)</script>",
    "</svg> & &amp;",
    r"\input{x} 50% #1 a_b ^~ $x$ {",
    "[a](b) ![c](d) *e* `f` | g",
    "- 1",
    "1. a",
    "[3pt] *",
    "身高（cm）",
]


def everywhere(name):
    blocks = [
        Heading(name),
        Paragraph(name),
        Paragraph(Strong(name)),
        Paragraph(Link(name, "#top")),
        Bullets([name]),
        Table([name, "b"], [[name, "1"]], name),
        Listing(name),
    ]
    return Document(name, blocks)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)

    def handle_data(self, data):
        self.texts.append(data.strip())


def from_markdown(document):
    return Page(MarkdownIt().enable("table").render(document.to_markdown()))


@pytest.mark.parametrize("name", NAMES)
def test_names_stay_text_in_html_and_markdown(name):
    page = Page(everywhere(name).to_html_fragment())
    assert page.tags == Page(everywhere("a").to_html_fragment()).tags
    assert page.texts.count(name) == 10
    page = from_markdown(everywhere(name))
    assert set(page.tags) == set(from_markdown(everywhere("a")).tags)
    assert page.texts.count(name) == 10


@pytest.mark.skipif(not shutil.which("xelatex"), reason="xelatex is not installed")
def test_names_stay_text_in_latex(tmp_path):
    blocks = [block for name in NAMES for block in everywhere(name).blocks]
    (tmp_path / "a.tex").write_text(Document("λ ≈ 2²", blocks).to_latex(), "utf-8")
    command = ["xelatex", "-interaction=nonstopmode", "-no-pdf", "a.tex"]
    log = subprocess.run(command, cwd=tmp_path, check=True, capture_output=True).stdout
    assert b"Output written" in log


def test_latex_escapes():
    latex = Document("", [Paragraph(r"\x{a}_50% $")]).to_latex()
    assert r"\textbackslash{}x\{a\}\_50\% \$" in latex
    assert "ctex" not in latex


def test_control_characters_are_spelt_out_in_every_form():
    document = everywhere("a\x1b[2J\u202e\x07b")
    for text in (
        document.to_text(),
        document.to_markdown(),
        document.to_latex(),
        document.to_html(),
    ):
        assert not set(text) & set("\x1b\u202e\x07")
    assert r"a\x1b[2J\u202e\x07b" in document.to_text()


def test_chinese_columns_line_up():
    table = Table(["变量", "贡献率"], [["身高", "60.0%"], ["x̄ age", "5.0%"]])
    assert len(set(map(cell_len, Document("", [table]).to_text().splitlines()))) == 1


def test_wrapping_keeps_to_the_width_and_strands_no_punctuation():
    sentence = "特征值之和，等于矩阵的迹（trace）。" * 9
    for width in range(20, 40):
        lines = Document("", [Paragraph(sentence)]).to_text(width).splitlines()
        assert "".join(lines) == sentence
        assert all(cell_len(line) <= width and line[0] not in "，。）" for line in lines)


def test_wide_tables_and_matrices_go_on_below():
    entries = [str(1000 + j) for j in range(30)]
    formula = Formula([[Math.of("S"), Matrix([list(map(Math.of, entries))] * 2, Math.of("= "))]])
    text = Document("", [Table([], [["row", *entries]]), formula]).to_text(50)
    assert max(map(cell_len, text.splitlines())) <= 50
    assert all(text.count(entry) == 3 for entry in entries)


def test_a_long_table_shows_its_ends_and_formats_nothing_else():
    assert shown(3, 3) == [0, 1, 2]
    assert shown(100, 6) == [0, 1, 2, None, 98, 99]
    asked = []
    names = [str(i) for i in range(1000)]
    table = grid(
        names, names, lambda i, j: asked.append(i) or f"{i},{j}", max_rows=6, max_columns=3
    )
    assert table.rows[-1] == ["999", "999,0", "…", "999,999"]
    assert len(asked) == 10


@pytest.mark.parametrize(
    ("text", "tex"),
    [
        ("λ₁₂²", r"\lambda_{12}^{2}"),
        ("aᵀΣa", r"a^{\mathsf{T}}\Sigmaa"),
        ("x̄ⱼ − s₁,₁₀", r"\bar{x}_{j}-s_{1,10}"),
        ("5%", r"5\%"),
    ],
)
def test_unicode_mathematics_becomes_tex(text, tex):
    assert Math.of(text).tex.replace(" ", "") == tex


def test_a_dollar_sign_in_a_value_is_not_mathematics():
    assert "$a$" in phrase("explain.left_out", names=["$a$"], count=1)
    assert Math.of("n = ", "4") in phrase("explain.given", n=4, count=2)


def test_a_page_holds_its_picture_style_and_script():
    figure = Figure('<?xml version="1.0"?><svg><g/></svg>', "A picture")
    page = Document("T", [figure], "zh").to_html("p{color:red}", "start()")
    assert all(part in page for part in ("<svg><g/>", "p{color:red}", "start()", 'lang="zh-Hans"'))
    assert "<?xml" not in page
    assert "http" not in page
