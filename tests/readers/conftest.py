import pytest


@pytest.fixture
def write_file(tmp_path):
    """`write_file(text, name)` writes a file and returns its path."""

    def write_text(content, name="trials.csv", encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode(encoding))
        return path

    return write_text


@pytest.fixture
def accept_mapping():
    """The mapping of a task in which participants accept or reject a 50/50 gamble."""
    gambles = {"a_x1": 0, "a_p1": 1, "b_x1": "gain", "b_p1": 0.5, "b_x2": "-loss", "b_p2": 0.5}
    return gambles | {"participant": "id", "choice": "resp", "coding": {"A": 0, "B": 1}}
