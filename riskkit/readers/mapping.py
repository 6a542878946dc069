"""The column mapping: plain data that says how a lab's columns become the standard ones."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

from riskkit.data.gambles import GAMBLE_COLUMN, list_gamble_columns
from riskkit.readers.cells import MISSING_LABELS, normalize_label, normalize_name
from riskkit.readers.files import to_list
from riskkit.readers.table import Table

MAX_OUTCOMES = 20
COUNT_ROLES = ("n_a", "n_b", "n_trials")
SETTINGS = ("coding", "filename", "probability_scale", "decimal", "sheet", "skip", "keep")
FIELD = re.compile(r"\{([^\W\d]\w*)\}")
NO_PROPORTIONS = (
    "Proportions cannot be fitted, because 3 of 4 and 300 of 400 are unequal evidence: give one "
    "row a trial, or whole counts as n_b with n_a or n_trials"
)
_FIELD_PLACEHOLDER = "9876543210"
_HINTS = {
    "participant": 'A "filename" pattern takes the participant from the file\'s name',
    "choice": NO_PROPORTIONS,
    "_p": 'A probability may also be a constant, or "rest" for what the others leave',
}
_STANDARD_NAMES = {normalize_name(name): name for name in ("participant", "choice", *COUNT_ROLES)}


def is_gamble(role: str) -> bool:
    return GAMBLE_COLUMN.fullmatch(role) is not None


def find_standard_name(name: Any) -> str | None:
    key = normalize_name(name)
    gamble = f"{key[:1]}_{key[1:]}"
    return gamble if is_gamble(gamble) else _STANDARD_NAMES.get(key)


@dataclass
class ColumnMapping:
    """A validated mapping. Each role, such as b_x1, is a column, a constant or a remainder."""

    coding: dict[str, str]
    skip: dict[str, set[str]]
    keep: dict[str, set[str]]
    filename: re.Pattern[str] | None
    probability_scale: int | None
    decimal_mark: str | None
    sheet: str | None
    columns: dict[str, str] = field(default_factory=dict)
    signs: dict[str, str] = field(default_factory=dict)
    constants: dict[str, float] = field(default_factory=dict)
    remainders: list[str] = field(default_factory=list)
    identifier_parts: list[str] = field(default_factory=list)

    @classmethod
    def from_dict(cls, mapping: Mapping[str, Any]) -> ColumnMapping:
        if not isinstance(mapping, Mapping):
            raise TypeError(f'The mapping must be like {{"choice": "response"}}; got {mapping!r}.')
        settings = {key: mapping[key] for key in SETTINGS if mapping.get(key) is not None}
        result = cls(
            _parse_coding(settings.get("coding", {"A": "A", "B": "B"})),
            _parse_filter("skip", settings),
            _parse_filter("keep", settings),
            _parse_filename(str(settings["filename"])) if "filename" in settings else None,
            _parse_option("probability_scale", settings, (1, 100)),
            _parse_option("decimal", settings, (".", ",")),
            str(settings["sheet"]) if "sheet" in settings else None,
        )
        for name, value in mapping.items():
            if name not in SETTINGS:
                result._add_role(find_standard_name(name) or str(name), value)
        if len({role[0] for role in result.remainders}) < len(result.remainders):
            raise ValueError('Only one probability of each gamble can be "rest".')
        mapped = {*result.columns, *result.constants, *result.remainders}
        if (repeated := mapped & {*result.filename_fields}) and not result.identifier_parts:
            raise ValueError(
                f'The mapping gives {min(repeated)} twice: as a key and in "filename".'
            )
        return result

    def _add_role(self, role: str, value: Any) -> None:
        kind = gamble[2] if (gamble := GAMBLE_COLUMN.fullmatch(role)) else ""
        if kind == "p" and value == "rest":
            self.remainders.append(role)
        elif kind == "x" and isinstance(value, str) and value.startswith(("+", "-")):
            self.signs[role] = value[0]
            self.columns[role] = value[1:].strip()
        elif isinstance(value, str):
            self.columns[role] = value.strip()
        elif isinstance(value, Real) and (kind or role == "n_trials"):
            self.constants[role] = float(value)
        elif role == "participant" and isinstance(value, list) and value:
            self.identifier_parts = [str(part) for part in value]
            self.columns[role] = "/".join(self.identifier_parts)
        else:
            problem = f"The mapping gives {value!r} for {role!r}, where a column name belongs"
            raise ValueError(f"{problem}. Its other keys are {', '.join(SETTINGS)}.")

    @property
    def filename_fields(self) -> list[str]:
        return list(self.filename.groupindex) if self.filename else []

    @property
    def sources(self) -> list[str]:
        """Every column name in the mapping."""
        return [*self.columns.values(), *self.identifier_parts, *self.skip, *self.keep]

    def is_known(self, name: str) -> bool:
        """Whether `name` is standard or mapped. A field in a mapped name matches any number."""
        key = normalize_name(name)
        is_mapped = any(compile_template(source).fullmatch(key) for source in self.sources)
        return is_mapped or find_standard_name(name) is not None

    def find_roles(self, table: Table, *, gambles: bool, responses: bool) -> dict[str, str]:
        """The column for each role: as mapped, or else the one with the standard name."""
        implied = {*self.constants, *self.remainders}
        mapped = {normalize_name(column) for column in self.columns.values()}
        unmapped = [name for name in table.header if normalize_name(name) not in mapped]
        roles = {role: role for role in map(find_standard_name, unmapped) if role}
        roles = {role: name for role, name in roles.items() if role not in implied}
        roles |= self.columns if gambles else {"pair": "pair"} | self.columns
        has_counts = "choice" not in roles or self.columns.keys() & {"n_b", "choice"} == {"n_b"}
        unused = ("choice", "count") if has_counts else COUNT_ROLES
        roles = {
            role: name
            for role, name in roles.items()
            if role not in unused and (gambles if is_gamble(role) else responses)
        }
        _check_complete(table, {*roles, *implied}, gambles, responses)
        return {
            role: table.find_column(name, prefer_exact=role in self.columns)
            for role, name in roles.items()
        }


def compile_template(name: str) -> re.Pattern[str]:
    """A pattern for normalized column names, in which a field such as {pair} is a number."""
    pattern = re.escape(normalize_name(FIELD.sub(_FIELD_PLACEHOLDER, name)))
    return re.compile(pattern.replace(_FIELD_PLACEHOLDER, r"(\d+)"))


def _check_complete(table: Table, roles: set[str], gambles: bool, responses: bool) -> None:
    required = {"participant", "n_b" if "n_b" in roles else "choice"} if responses else set()
    for side in "ab" if gambles else "":
        slots = [int(role[3:]) for role in roles if is_gamble(role) and role[0] == side]
        if (count := max(slots, default=1)) > MAX_OUTCOMES:
            problem = f"a gamble has {count} outcomes, and the limit is {MAX_OUTCOMES}"
            raise ValueError(f"{table.file_names[0]}: {problem}.")
        required |= {role for role in list_gamble_columns(count) if role[0] == side}
    if missing := ", ".join(sorted(required - roles)):
        hints = [hint for part, hint in _HINTS.items() if part in missing]
        advice = []
        if responses:
            advice = ["Name yours in the mapping", *(hints if len(hints) < len(_HINTS) else [])]
        raise table.make_missing_column_error(f"no column for {missing}", *advice)
    if "n_b" in roles and not roles & {"n_a", "n_trials"}:
        raise ValueError(f"{table.file_names[0]}: n_b has no total. {NO_PROPORTIONS}.")


def _parse_option(key: str, settings: Mapping[str, Any], allowed: tuple[Any, Any]) -> Any:
    if (value := settings.get(key)) not in (None, *allowed):
        raise ValueError(f'"{key}" must be {allowed[0]!r} or {allowed[1]!r}; got {value!r}.')
    return value


def _parse_coding(coding: Any) -> dict[str, str]:
    """Each label's meaning: "A", "B" or "missed"."""
    if not isinstance(coding, Mapping) or set(coding) - {"missed"} != {"A", "B"}:
        raise ValueError(
            '"coding" must give the labels of "A" and "B", and may give those of "missed", as in '
            f'{{"A": 0, "B": [1, 2], "missed": -1}}; got {coding!r}.'
        )
    meanings: dict[str, str] = {}
    for meaning, values in coding.items():
        for value in to_list(values):
            if meanings.setdefault(normalize_label(value), meaning) != meaning:
                raise ValueError(f'"coding" gives the label {value!r} two meanings.')
    return dict.fromkeys(MISSING_LABELS, "missed") | meanings


def _parse_filter(key: str, settings: Mapping[str, Any]) -> dict[str, set[str]]:
    if not isinstance(labels := settings.get(key, {}), Mapping):
        raise ValueError(f'"{key}" must be like {{"block": "practice"}}; got {labels!r}.')
    return {str(name): set(map(normalize_label, to_list(labels[name]))) for name in labels}


def _parse_filename(pattern: str) -> re.Pattern[str]:
    """Turn "sub-{participant}_*.tsv" into an expression that matches the end of a path."""
    parts = FIELD.split(pattern)
    if not parts[1::2] or len(set(parts[1::2])) < len(parts[1::2]):
        example = '"sub-{participant}_*.csv"'
        raise ValueError(f'"filename" must name each field once, as in {example}; got {pattern!r}.')
    parts[::2] = [re.escape(part).replace(r"\*", "[^/]*?") for part in parts[::2]]
    parts[1::2] = [f"(?P<{find_standard_name(name) or name}>[^/]+?)" for name in parts[1::2]]
    return re.compile(f"/{''.join(parts)}$", re.IGNORECASE)
