"""Build the record of a read. Its sentences are templates, rendered with and without identifiers.

The format specs `participant` and `file`, and their plurals, mark the values that identify someone.
"""

from collections.abc import Iterable
from string.templatelib import Template, convert

import numpy as np
import pandas as pd

from riskkit.arrays import Floats, Ints
from riskkit.data.choices import Choices
from riskkit.data.record import Anonymized, Record
from riskkit.readers.agreement import check_agreement
from riskkit.readers.cells import normalize_label
from riskkit.readers.rows import EXCLUDED, MISSED, NO_CHOICES, TITLE
from riskkit.readers.table import Table
from riskkit.text import format_list, format_names

_ALIAS_PREFIXES = {"participant": "#", "file": "file "}
_MIDDLE_EXAMPLE_POSITION = 0.46  # the trial at 0.5 often starts a block, and repeats the first


def build_record(
    data: Choices,
    table: Table,
    origin: Ints,
    left_out: pd.DataFrame,
    excluded: dict[str, str],
    warnings: list[Template],
    notes: list[Template],
) -> Record:
    """`origin` holds each trial's row in `table`."""
    file_index = table.file_index[origin]
    by_participant, first_notes, first_warnings = check_agreement(
        data, table.file_names, file_index
    )
    missed = left_out["participant"][left_out["reason"] == MISSED].value_counts()
    by_participant.insert(1, "missed", missed.reindex(by_participant.index, fill_value=0))
    files = pd.DataFrame(index=pd.Index(table.file_names, name="file"))
    other_rows = left_out["file"][left_out["reason"] != TITLE].value_counts()
    files["rows"] = np.bincount(table.file_index, minlength=len(files))
    files["rows"] += other_rows.reindex(files.index, fill_value=0)
    files["trials"] = np.bincount(file_index, minlength=len(files))
    warnings = first_warnings + warnings
    notes = first_notes + notes
    if len(absent := left_out["participant"][left_out["reason"] == NO_CHOICES].unique()):
        warnings.append(t"No choices at all were made by {absent:participants}.")
    identifiers = by_participant.index
    is_similar = identifiers.map(normalize_label).duplicated(keep=False)
    if len(similar := identifiers[is_similar]):
        warnings.append(
            t"Identifiers that are almost the same count as two: {similar:participants}."
        )
    for reason, rows in left_out.groupby("reason", sort=False):
        file, row = rows.iloc[0][["file", "row"]]
        message = t"Rows left out ({reason}): {len(rows):,}. The first: {file:file}, row {row}."
        (notes if reason in (EXCLUDED, TITLE) else warnings).append(message)
    excluded_files = left_out["file"][left_out["reason"] == EXCLUDED]
    if len(empty := files.index[(files["trials"] == 0) & ~files.index.isin(excluded_files)]):
        warnings.append(t"Files with no trials ({len(empty):,}): {empty:files}.")
    sections = warnings, notes, _describe_trials(data, table, origin)
    aliases: dict[str, dict[str, str]] = {"participant": {}, "file": {}}
    assign_aliases([*by_participant.index, *excluded], "participant", aliases["participant"])
    assign_aliases(files.index, "file", aliases["file"])
    named = [tuple(_render(message, None) for message in section) for section in sections]
    numbered = [tuple(_render(message, aliases) for message in section) for section in sections]
    anonymized = Anonymized(numbered[0], numbered[1], numbered[2], *aliases.values())
    return Record(
        files, by_participant, left_out, excluded, named[0], named[1], named[2], anonymized
    )


def assign_aliases(names: Iterable[str], kind: str, known: dict[str, str]) -> list[str]:
    """Each name's alias. A new name takes the next number, and is added to `known`."""
    return [known.setdefault(name, f"{_ALIAS_PREFIXES[kind]}{len(known) + 1}") for name in names]


def _render(message: Template, aliases: dict[str, dict[str, str]] | None) -> str:
    parts = [message.strings[0]]
    for field, literal in zip(message.interpolations, message.strings[1:], strict=True):
        spec = field.format_spec
        if (kind := spec.removeprefix("all_").removesuffix("s")) in _ALIAS_PREFIXES:
            names = [field.value] if spec == kind else list(field.value)
            names = assign_aliases(names, kind, aliases[kind]) if aliases else names
            limit = {"limit": len(names)} if spec.startswith("all_") else {}
            is_quoted = spec != kind and not aliases
            parts.append((format_names if is_quoted else format_list)(names, **limit))
        else:
            parts.append(format(convert(field.value, field.conversion), spec))
        parts.append(literal)
    return "".join(parts)


def _describe_trials(data: Choices, table: Table, origin: Ints) -> list[Template]:
    """Describe the first trial, one near the middle, and the last."""
    examples = []
    for trial in sorted({0, round(_MIDDLE_EXAMPLE_POSITION * len(data)), len(data) - 1}):
        pair = data.pairs[data.pair_index[trial]]
        a, b = map(_describe_gamble, pair.outcomes[0], pair.probabilities[0], strict=True)
        participant = data.participants[data.person_index[trial]]
        choice = "B" if data.chose_b[trial] else "A"
        file, row = table.get_location(origin[trial])
        location = t"({file:file}, row {row})"
        examples.append(t"{participant:participant} chose {choice}. A: {a}. B: {b}. " + location)
    return examples


def _describe_gamble(outcomes: Floats, probabilities: Floats) -> str:
    """As in "win 20 (50%) or lose 15 (50%)"."""
    x = outcomes[probabilities > 0]
    p = probabilities[probabilities > 0]
    texts = [f"{'win' if v > 0 else 'lose'} {abs(v):.10g}" if v else "get nothing" for v in x]
    if len(texts) == 1:
        return f"{texts[0]} for sure"
    return " or ".join(f"{text} ({100 * q:.4g}%)" for text, q in zip(texts, p, strict=True))
