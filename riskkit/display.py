"""The text and HTML representations of results."""

import pandas as pd

from riskkit.text import escape_html

_MAX_ROWS = 40

type DisplayParts = list[str | pd.DataFrame]


class Displayable:
    """A result that is displayed as paragraphs and tables. Users' text is escaped."""

    def _get_display_parts(self) -> DisplayParts:
        raise NotImplementedError

    def __repr__(self) -> str:
        return "\n".join(
            part
            if isinstance(part, str)
            else part.to_string(float_format=_format_number, max_rows=_MAX_ROWS)
            for part in self._get_display_parts()
        )

    def _repr_html_(self) -> str:
        body = "".join(
            f"<p>{escape_html(part)}</p>"
            if isinstance(part, str)
            else part.to_html(float_format=_format_number, max_rows=_MAX_ROWS, na_rep="", border=0)
            for part in self._get_display_parts()
        )
        return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'


def _format_number(number: float) -> str:
    return f"{number:.3g}" if abs(number) < 10 else f"{number:.1f}"
