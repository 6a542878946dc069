"""The command's entry points. Their imports are deferred, so that --help is fast."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

import click

_NOTEBOOK_DEPENDENCIES = ("papermill", "jupytext", "ipykernel", "latex2mathml")


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="riskkit")
def main() -> None:
    """Run the chapters of the riskkit book on your own design or data."""


@main.command("list")
@click.argument("chapter", required=False)
def list_chapters(chapter: str | None) -> None:
    """List the chapters, or one chapter's parameters."""
    _check_dependencies()
    with _convert_errors():
        from riskkit.cli.notebooks import get_title, list_chapter_names, read_chapter
        from riskkit.cli.parameters import get_declared_parameters

        if chapter is None:
            for name in list_chapter_names():
                click.echo(f"{name:<18}{get_title(read_chapter(name))}")
            return
        for name, parameter in get_declared_parameters(read_chapter(chapter)).items():
            click.echo(f"{name}: {parameter.inferred_type_name} = {parameter.default}")
            click.echo(f"    {parameter.help}")


@main.command("run")
@click.argument("chapter")
@click.option(
    "-p",
    "--parameter",
    "arguments",
    nargs=2,
    multiple=True,
    metavar="NAME VALUE",
    help="Set a parameter; `riskkit list CHAPTER` shows them.",
)
@click.option(
    "-o",
    "--output",
    "output_directory",
    type=click.Path(file_okay=False, path_type=Path),
    default="out",
    show_default=True,
    help="Directory for the report, the executed notebook and the tables.",
)
def run_command(
    chapter: str, arguments: tuple[tuple[str, str], ...], output_directory: Path
) -> None:
    """Execute a chapter and write its report."""
    _check_dependencies()
    with _convert_errors():
        from riskkit.cli.run import run_chapter

        run_chapter(chapter, arguments, output_directory)


def _check_dependencies() -> None:
    if not all(map(find_spec, _NOTEBOOK_DEPENDENCIES)):
        raise click.ClickException(
            "Chapters need the extra riskkit[notebooks]. In a copy of the repository, run: "
            'pip install ".[notebooks]"'
        )


@contextmanager
def _convert_errors() -> Iterator[None]:
    """Re-raise input errors as ClickException, which prints no traceback."""
    try:
        yield
    except (ValueError, OSError) as error:
        raise click.ClickException(str(error)) from None
