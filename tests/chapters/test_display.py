import csv
import io
import math
from html.parser import HTMLParser

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from nbformat import v4

from riskkit import chapters as ch
from riskkit.chapters import figures, records, tables

MARKUP_STRINGS = [
    "<b>x</b>",
    "$a$",
    "=1+1",
    "*a* _b_ `c`",
    "[a](b)",
    r"\(a\)",
    "# a | b",
    "&lt;",
    '"a',
]


class ParsedHTML(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags = []
        self.texts = []
        self.feed(markup)
        self.text = "".join(self.texts)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.texts.append(data)

    def has_math_delimiters(self):
        return any(text.count("$") > 1 or r"\(" in text for text in self.texts)


@pytest.fixture
def displayed(monkeypatch):
    pages = []
    for module in (figures, tables):
        monkeypatch.setattr(module, "display", lambda markup: pages.append(ParsedHTML(markup.data)))
    return pages


@pytest.mark.parametrize("text", MARKUP_STRINGS)
def test_escape_markdown_renders_literal_text(text):
    page = ParsedHTML(MarkdownIt().use(dollarmath_plugin).render(ch.escape_markdown(text)))
    assert page.text.strip() == text
    assert not page.has_math_delimiters()
    assert {tag for tag, _ in page.tags} <= {"p", "span"}


@pytest.mark.parametrize("text", MARKUP_STRINGS)
def test_display_table_escapes_cells_labels_and_caption(displayed, text):
    frame = pd.DataFrame([[text]], pd.Index([text], name=text), pd.Index([text], name=text))
    ch.display_table(frame, caption=text)
    assert displayed[0].text.count(text) == 6
    assert not displayed[0].has_math_delimiters()
    assert frame.index.name == frame.columns[0] == text


def test_display_table_formats_values(displayed):
    frame = pd.DataFrame({"a": [-0.001, np.nan], "b": [0.256, 1], "n": [7, 8], "f": [True, False]})
    ch.display_table(frame, {"b": ".0%"}, index=False)
    assert " ".join(displayed[0].text.split()) == "a b n f 0.00 26% 7 yes 100% 8 no"


def test_display_table_accepts_multiindex(displayed):
    labels = pd.MultiIndex.from_product([["<i>"], [0.8, 1.2]], names=["set", "α"])
    ch.display_table(pd.DataFrame(np.eye(2), labels, labels), ".1f")
    assert displayed[0].text.count("<i>") == 2
    assert displayed[0].text.count("1.0") == 2


def test_write_csv_escapes_formulas(tmp_path):
    text = ["=1+1", "@a", " +a", "-a", "\t=1", "a\r=1", "-5", "007", None]
    frame = pd.DataFrame({"=h": text, "kind": pd.Categorical(text), "number": -1.5})
    ch.write_csv(frame.set_axis(pd.Index(["=i"] * len(text), name="=n")), tmp_path / "t.csv")
    with open(tmp_path / "t.csv", encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    expected = ["'=1+1", "'@a", "' +a", "'-a", "'\t=1", "a\r=1", "-5", "007", ""]
    assert header == ["'=n", "'=h", "kind", "number"]
    assert rows == [["'=i", cell, cell, "-1.5"] for cell in expected]
    assert frame["=h"][0] == "=1+1"


def test_save_tables_writes_only_with_output_dir(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ch.save_tables("", first=pd.DataFrame({"a": [1]}))
    ch.save_tables("out", second=pd.DataFrame({"a": [1]}))
    assert [path.name for path in tmp_path.rglob("*.csv")] == ["second.csv"]
    assert pd.read_csv("out/second.csv").to_dict("list") == {"a": [1]}


def test_escape_label_disables_mathtext():
    figure, ax = ch.subplots()
    ax.plot([0], label=ch.escape_label(r"_$\nonsense$"))
    assert len(ax.legend().get_texts()) == 1
    figure.savefig(io.BytesIO())
    ax.set_title(r"$\nonsense$")
    with pytest.raises(ValueError, match="nonsense"):
        figure.savefig(io.BytesIO())
    plt.close(figure)


def test_display_slider_shows_start_frame_and_sets_alt_text(displayed):
    def draw_frame(value):
        return ch.subplots(figsize=(1, 1))[0]

    ch.display_slider(draw_frame, [0.5, '"b"'], start=1, label="<k>", alt='A "plot"', caption="<b>")
    frames = [attrs for tag, attrs in displayed[0].tags if tag == "img"]
    assert [frame["alt"] for frame in frames] == ['A "plot" (<k> = 0.5)', 'A "plot" (<k> = "b")']
    assert [frame.get("style") for frame in frames] == ["display:none", None]
    assert "<b>" in displayed[0].text


def test_recorded_values_round_trip(monkeypatch):
    cell = v4.new_code_cell()

    def append_output(data, raw, metadata):
        cell.outputs.append(v4.new_output("display_data", data, metadata=metadata))

    monkeypatch.setattr(records, "display", append_output)
    ch.record_values(array=np.arange(2), flag=np.True_, missing=np.nan)
    ch.record_values(table=pd.DataFrame({"a": [1.5]}, index=["x"]))
    values = records.read_recorded_values(v4.new_notebook(cells=[cell]))
    assert math.isnan(values.pop("missing"))
    assert values == {"array": [0, 1], "flag": True, "table": {"a": {"x": 1.5}}}
