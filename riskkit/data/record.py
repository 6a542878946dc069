"""The record of what was read and left out, and of what needs checking."""

from dataclasses import dataclass

import pandas as pd

from riskkit.text import escape_html, format_count


class ReadWarning(UserWarning):
    """A warning of `read_choices`. It may name files and participants."""


@dataclass(frozen=True)
class Anonymized:
    """A record's sentences with numbers for participants and files, and the key to the numbers."""

    warnings: tuple[str, ...]
    notes: tuple[str, ...]
    examples: tuple[str, ...]
    participants: dict[str, str]
    files: dict[str, str]


@dataclass(frozen=True, eq=False, repr=False)
class Record:
    """What `read_choices` read and left out, and what needs checking.

    Attributes
    ----------
    files : pandas.DataFrame
        A row a file: its rows under the header, and the trials that they gave.
    people : pandas.DataFrame
        A row a person: trials, missed, share_b, share_higher_ev, looks_reversed.
    left_out : pandas.DataFrame
        Every row that gave no trial: file, row, participant, reason.
    excluded : dict
        The reason for each person's exclusion.
    warnings, notes, examples : tuple of str
        What needs checking, what was done, and a few trials in words. All are plain text.
    anonymized : Anonymized or None
        The same sentences for a report. A saved posterior does not keep them.
    """

    files: pd.DataFrame
    people: pd.DataFrame
    left_out: pd.DataFrame
    excluded: dict[str, str]
    warnings: tuple[str, ...]
    notes: tuple[str, ...]
    examples: tuple[str, ...]
    anonymized: Anonymized | None = None

    def _format_headline(self) -> str:
        trials = format_count(self.files["trials"].sum(), "trial")
        people = format_count(len(self.people), "person", "people")
        source = self.files.index[0] if len(self.files) == 1 else f"{len(self.files):,} files"
        return f"{source}: {trials} of {people}."

    def _get_sections(self) -> list[tuple[str, tuple[str, ...]]]:
        excluded = tuple(
            f"{name}: {reason or 'no reason given'}" for name, reason in self.excluded.items()
        )
        sections = {"Check": self.warnings, "Excluded": excluded, "Notes": self.notes}
        sections["Trials as read"] = self.examples
        return [(title, lines) for title, lines in sections.items() if lines]

    def __repr__(self) -> str:
        parts = ["\n  ".join([f"{title}:", *lines]) for title, lines in self._get_sections()]
        return "\n".join([self._format_headline(), *parts])

    def _repr_html_(self) -> str:
        parts = [f"<p>{escape_html(self._format_headline())}</p>"]
        for title, lines in self._get_sections():
            items = "".join(f"<li>{escape_html(line)}</li>" for line in lines)
            parts.append(f"<p><strong>{title}</strong></p><ul>{items}</ul>")
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'
