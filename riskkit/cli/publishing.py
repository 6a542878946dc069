"""Moving a chapter's results into the output directory, and the manifest that lists them."""

import hashlib
import itertools
import json
from collections.abc import Collection, Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path

from riskkit.cli.notebooks import list_chapter_names
from riskkit.input_files import choose_result_path, find_input_files, is_input


def get_manifest_path(directory: Path, chapter: str) -> Path:
    """Return the path of the JSON file that maps each result's file name to its SHA-256 hash."""
    return directory / f".{chapter}.json"


def choose_published_names(
    names: Iterable[str], output_directory: Path, input_files: Collection[Path]
) -> dict[str, str]:
    """Return the published name of each result: its own, unless that collides with an input."""
    return {
        name: choose_result_path(output_directory / name, input_files).name
        for name in sorted(names)
    }


def publish_results(
    staging_directory: Path,
    output_directory: Path,
    manifest: Path,
    input_files: Collection[Path] = (),
) -> list[str]:
    """Replace the results that `manifest` lists with the staged results; return the messages.

    No file in `input_files` is moved or deleted: a result of the same name gets another name. Any
    other file of that name, an edited result included, is renamed. An error reverts every move.
    """
    earlier_results = _find_unedited_results(manifest)
    replaceable = {path for path in earlier_results if not is_input(path, input_files)}
    results = sorted(staging_directory.iterdir())
    names = [result.name for result in results]
    published_names = choose_published_names(names, output_directory, input_files)
    replaced_directory = staging_directory / ".replaced"
    replaced_directory.mkdir()
    hashes = {}
    messages = []
    with ExitStack() as rollback:

        def move_file(source: Path, destination: Path) -> None:
            source.rename(destination)
            rollback.callback(destination.rename, source)

        for path in replaceable:
            move_file(path, replaced_directory / path.name)
        for result in results:
            target = output_directory / published_names[result.name]
            if target.exists(follow_symlinks=False):
                backup = _choose_backup_path(target)
                move_file(target, backup)
                messages.append(f"Kept your own {target} as {backup}")
            hashes[target.name] = _hash_file(result)
            move_file(result, target)
            message = f"Wrote {target}"
            if target.name != result.name:
                message += f", because {output_directory / result.name} is an input of this run"
            messages.append(message)
        new_manifest = staging_directory / manifest.name
        new_manifest.write_text(json.dumps(hashes, indent=1), "utf-8")
        new_manifest.replace(manifest)
        rollback.pop_all()
    return messages


def describe_matched_results(values: Mapping[str, object]) -> str | None:
    """Return a message if a glob pattern in `values` matches both results and other files."""
    for name, value in values.items():
        if not isinstance(value, str):
            continue
        matches = find_input_files(value)
        directories = {path.parent for path in matches}
        results: set[Path] = set()
        for directory, chapter in itertools.product(directories, list_chapter_names()):
            results |= _find_unedited_results(get_manifest_path(directory, chapter))
        matched_results = matches & results
        if matched_results and matched_results != matches:
            paths = ", ".join(map(str, sorted(matched_results)))
            return (
                f"Parameter {name}: the pattern {value!r} also matches results of riskkit run "
                f"({paths}). Narrow the pattern, or move the results and give -o a directory "
                "outside the pattern."
            )
    return None


def _find_unedited_results(manifest: Path) -> set[Path]:
    if not manifest.is_file():
        return set()
    try:
        hashes = dict(json.loads(manifest.read_text("utf-8")))
    except (TypeError, ValueError) as error:
        raise ValueError(f"{manifest} is not a manifest of riskkit run: {error}.") from None
    listed = (path for path in manifest.parent.iterdir() if path.name in hashes)
    return {path for path in listed if path.is_file() and _hash_file(path) == hashes[path.name]}


def check_manifest(manifest: Path, input_files: Collection[Path]) -> None:
    """Raise ValueError if `manifest` is malformed, or is one of `input_files`."""
    if is_input(manifest, input_files):
        raise ValueError(f"{manifest} is an input, and riskkit run writes its manifest there.")
    _find_unedited_results(manifest)


def _choose_backup_path(path: Path) -> Path:
    candidates = (path.with_stem(f"{path.stem}.kept{number}") for number in itertools.count(1))
    return next(backup for backup in candidates if not backup.exists(follow_symlinks=False))


def _hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
