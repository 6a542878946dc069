"""Cell values: their normal forms, and columns encoded by distinct value."""

import re
import unicodedata
from collections.abc import Callable, Container
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskkit.arrays import Bools, Ints

# "#null!" is how SPSS exports a missing value to a workbook.
MISSING_LABELS = frozenset({"", "na", "n/a", "nan", "none", "null", "#null!", ".", "-", "–", "—"})
# Typographic minus signs, and the full-width characters of East Asian keyboards.
ASCII_FORMS = str.maketrans("−–—‐‑", "-----") | {code + 0xFEE0: code for code in range(0x21, 0x7F)}
_SPREADSHEET_ERROR = re.compile(r"#N/?[AVD]|#(?!NULL)[¡¿]?[\w/]+[!?]|Err:\d+")
_INTEGER = re.compile(r"\+?(-?\d+)(?:[.,]0+)?")
_ZERO = re.compile(r"[.,]0+")
_INVISIBLE = str.maketrans("", "", "\u200b\ufeff")


def normalize_text(value: Any) -> str:
    """A cell as stripped NFC text. The float 7.0 is "7"."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return unicodedata.normalize("NFC", str(value).translate(_INVISIBLE).strip())


@lru_cache(maxsize=4096, typed=True)
def normalize_name(name: Any) -> str:
    """A column name without case, spaces, underscores and hyphens, except between digits."""
    return re.sub(r"(?<!\d)[\s_\-]+|[\s_\-]+(?!\d)", "", normalize_text(name)).casefold()


def normalize_label(value: Any) -> str:
    """The form in which codes are compared: "Left" is "left"; 1, "1.00" and True are "1"."""
    label = "" if value is None else normalize_text(value).casefold().translate(ASCII_FORMS)
    if integer := _INTEGER.fullmatch(label):
        return integer[1]
    return "0" if _ZERO.fullmatch(label) else {"true": "1", "false": "0"}.get(label, label)


def normalize_pair_label(value: Any) -> str:
    return re.sub(r"^0+(?=\d)", "", normalize_label(value))


def is_spreadsheet_error(value: Any) -> bool:
    return type(value) is str and value[:1] in "#E" and bool(_SPREADSHEET_ERROR.fullmatch(value))


@dataclass(frozen=True)
class Column:
    """A column's distinct values and each row's code, so that each value is parsed once."""

    values: NDArray[np.object_]
    codes: Ints

    @classmethod
    def from_series(cls, cells: pd.Series) -> Column:
        codes, distinct = pd.factorize(cells, size_hint=1000)
        values = np.append(np.asarray(distinct, object), np.array([""], object))
        return cls(values, codes % len(values))  # the code -1, for NaN, becomes the final ""

    def map(self, function: Callable[[Any], Any], dtype: Any = object) -> NDArray[Any]:
        return np.fromiter(map(function, self.values), dtype, len(self.values))[self.codes]

    def match_labels(self, labels: Container[str]) -> Bools:
        return self.map(lambda cell: normalize_label(cell) in labels, bool)

    def select_rows(self, mask: Bools) -> Column:
        codes = self.codes[mask]
        is_used = np.bincount(codes, minlength=len(self.values)) > 0
        return Column(self.values[is_used], (np.cumsum(is_used) - 1)[codes])
