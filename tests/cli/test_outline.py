import re

from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from riskkit.cli.report import render_report

PARAMETERS = "size: int = 1  # used\nlesson_size: int = 2  # unused"
REFERENCES = "## References\n\n- Holt, C. (2002). Cited.\n- Tom, S. (2007). Lesson only."


def render(*markdown_sources):
    cells = [
        new_markdown_cell("# Title"),
        new_code_cell(PARAMETERS, metadata={"tags": ["parameters"]}),
        new_code_cell("print(size)"),
        *map(new_markdown_cell, markdown_sources),
    ]
    return render_report(new_notebook(cells=cells), {}, {"a.csv": "a.csv", "b.csv": "b.new1.csv"})


def test_summary_precedes_contents_that_link_to_every_other_section():
    page = render("## Data", "## Summary", "The answer.", "## Methods")
    headings = re.findall(r"<h2[^>]*>(.*?)</h2>", page)
    assert headings == ["Summary", "Contents", "Data", "Methods", "Files", "Parameters of this run"]
    assert page.index("The answer.") < page.index("<nav")
    links = re.findall(r'<a href="#(.*?)">(.*?)</a>', page)
    assert links == re.findall(r'<h2 id="(.*?)">(.*?)</h2>', page)
    assert [title for _, title in links] == headings[2:]


def test_report_names_its_files_and_omits_the_lesson_references_and_parameters():
    page = render("## Data\n\nAs in Holt and Laury (2002).", REFERENCES)
    assert "<code>a.csv</code>, <code>b.new1.csv</code>" in page
    assert "Cited." in page
    assert "Lesson only." not in page
    assert "<td>size</td>" in page
    assert "lesson_size" not in page
    assert "References" not in render("## Data", REFERENCES)
