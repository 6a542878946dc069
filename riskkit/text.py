"""Formatting of lists and counts, and escaping of users' text."""

import html
import string
from collections.abc import Iterable

# MathJax pairs delimiters only within one element, so each delimiter gets its own element.
_HTML_ESCAPES = {character: html.escape(character) for character in "&<>\"'"} | {
    character: f"<span>&#{ord(character)};</span>" for character in "$\\"
}
_MARKDOWN_ESCAPES = {character: f"&#{ord(character)};" for character in string.punctuation}
_HTML_TABLE = str.maketrans(_HTML_ESCAPES)
_MARKDOWN_TABLE = str.maketrans(_MARKDOWN_ESCAPES | _HTML_ESCAPES)


def format_list(items: Iterable[object], limit: int = 12) -> str:
    """Return "a, b and c". Items beyond `limit` are replaced by their count."""
    texts = [str(item) for item in items]
    if len(texts) > limit:
        texts[limit:] = [f"{len(texts) - limit:,} more"]
    if len(texts) < 2:
        return "".join(texts)
    return f"{', '.join(texts[:-1])} and {texts[-1]}"


def format_names(names: Iterable[object], limit: int = 6) -> str:
    """Return `format_list` of the quoted `names`."""
    return format_list((repr(str(name)) for name in names), limit)


def format_count(count: int, singular: str, plural: str = "") -> str:
    """Return "1 trial" or "2,000 trials"."""
    noun = singular if count == 1 else plural or f"{singular}s"
    return f"{count:,} {noun}"


def escape_html(text: object) -> str:
    """Return `text` escaped for the body of an HTML element on a page that loads MathJax."""
    return str(text).translate(_HTML_TABLE)


def escape_markdown(text: object) -> str:
    """Return `text` on one line, escaped for Markdown, HTML and MathJax outside code spans.

    Examples
    --------
    >>> escape_markdown("<b>*")
    '&lt;b&gt;&#42;'
    """
    return " ".join(str(text).split()).translate(_MARKDOWN_TABLE)
