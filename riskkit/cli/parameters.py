"""A chapter's declared parameters, and parsing of command-line values by their declared types.

Papermill infers a type from the value: it parses `false` as a string and `007` as 7, and accepts
unknown names.
"""

import contextlib
import difflib
import json
import math
from collections.abc import Iterable
from typing import Any, get_args, get_origin

import yaml
from nbformat import NotebookNode
from papermill.models import Parameter
from papermill.translators import PythonTranslator

from riskkit.cli.notebooks import get_tags

_BOOLEANS = {"true": True, "yes": True, "false": False, "no": False}
_TYPE_DESCRIPTIONS = {
    int: "an integer",
    float: "a number",
    bool: "true or false",
    list: "a list, such as '[1, 2]'",
    dict: "a mapping, such as '{name: value}'",
}


def get_declared_parameters(notebook: NotebookNode) -> dict[str, Parameter]:
    """Return the parameters of the cell tagged `parameters`, by name."""
    cell = next(cell for cell in notebook.cells if "parameters" in get_tags(cell))
    return {parameter.name: parameter for parameter in PythonTranslator.inspect(cell)}


def parse_parameters(
    notebook: NotebookNode, arguments: Iterable[tuple[str, str]]
) -> dict[str, Any]:
    """Parse `-p NAME VALUE` pairs. Raise ValueError for an unknown name or an ill-typed value."""
    declared = get_declared_parameters(notebook)
    values = {}
    for name, text in arguments:
        if name not in declared:
            hint = f"Parameters: {', '.join(declared)}."
            if close_matches := difflib.get_close_matches(name, declared, n=1):
                hint = f"Did you mean {close_matches[0]}?"
            raise ValueError(f"Unknown parameter {name!r}. {hint}")
        if name in values:
            raise ValueError(f"Parameter {name} is given twice.")
        annotation = eval(declared[name].inferred_type_name, {})  # chapter source, not user input
        try:
            values[name] = _parse_value(text, annotation)
        except ValueError as error:
            raise ValueError(f"Parameter {name}: {error}.") from None
    return values


def _parse_value(text: str, annotation: Any) -> Any:
    base_type = get_origin(annotation) or annotation
    if base_type not in (list, dict):
        return _parse_scalar(text, annotation)
    opening, closing = ("[", "]") if base_type is list else ("{", "}")
    document = text if text.lstrip().startswith(opening) else f"{opening}{text}{closing}"
    try:
        node = yaml.compose(document)
    except yaml.YAMLError:
        raise ValueError(f"expected {_TYPE_DESCRIPTIONS[base_type]}, got {text!r}") from None
    return _convert_node(node, annotation)


def _convert_node(node: Any, annotation: Any) -> Any:
    """Convert a YAML node by `annotation`. YAML's implicit typing makes `no` False and `007` 7."""
    base_type = get_origin(annotation) or annotation
    type_arguments = get_args(annotation) or (object, object)
    if isinstance(node, yaml.SequenceNode) and base_type in (list, object):
        return [_convert_node(item, type_arguments[0]) for item in node.value]
    if isinstance(node, yaml.MappingNode) and base_type in (dict, object):
        key_type, value_type = type_arguments
        entries = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode) or (value.value == "" and not value.style):
                raise ValueError("write each entry as `name: value`, with a space after the colon")
            entries[_convert_node(key, key_type)] = _convert_node(value, value_type)
        return entries
    if not isinstance(node, yaml.ScalarNode):
        expected = _TYPE_DESCRIPTIONS.get(base_type, "a string")
        raise ValueError(f"expected {expected}, got a {node.id}")
    if annotation is not object:
        return _parse_scalar(node.value, base_type)
    if not node.style:  # unquoted
        with contextlib.suppress(ValueError):
            return json.loads(node.value)
    return node.value


def _parse_scalar(text: str, value_type: type) -> Any:
    if value_type is str:
        return text
    if value_type is bool and text.lower() in _BOOLEANS:
        return _BOOLEANS[text.lower()]
    with contextlib.suppress(ValueError):
        if value_type is float and math.isfinite(float(text)):
            return float(text)
        if value_type is int and float(text).is_integer():
            return int(text) if text.isdecimal() else int(float(text))
    raise ValueError(f"expected {_TYPE_DESCRIPTIONS[value_type]}, got {text!r}")
