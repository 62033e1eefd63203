"""Parsing text files within the limits, and taking checked values out of them. Nothing in a file is run."""

import json
import math
import re
import reprlib
import unicodedata
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import yaml

from mmagricl.data import limits
from mmagricl.data.names import name_key
from mmagricl.data.paths import check_file
from mmagricl.errors import InputError

_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))


def read_text(path: Path, max_bytes: int = limits.MAX_TEXT_BYTES) -> str:
    not_utf8 = f'{path}: is not UTF-8 text. Save it as UTF-8 (in a spreadsheet, "CSV UTF-8").'
    try:
        check_file(path, max_bytes)
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(not_utf8) from error
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check its permissions.") from error
    if "\0" in text:
        raise InputError(not_utf8)
    return text


def read_json(path: Path) -> Any:
    text = read_text(path, limits.MAX_JSON_BYTES)
    structure = re.sub(r"\\.", "", text).encode().translate(None, _NOT_STRUCTURE)
    brackets = np.frombuffer(b"".join(structure.split(b'"')[::2]), np.uint8)
    opens = (brackets == ord("[")) | (brackets == ord("{"))
    _check_nesting(path, np.where(opens, np.int8(1), np.int8(-1)).cumsum(dtype=np.int32).max(initial=0))
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: is not valid JSON ({error}). Correct it, or export it again.") from error


def read_yaml(path: Path) -> Any:
    """Return lists, mappings and strings only, so that a class named "no" or "007" keeps its name."""
    text = read_text(path, limits.MAX_YAML_BYTES)
    try:
        depth = 0
        for event in yaml.parse(text, yaml.BaseLoader):
            if isinstance(event, yaml.AliasEvent) or getattr(event, "tag", None):
                line = getattr(event.start_mark, "line", 0) + 1
                raise InputError(
                    f"{path}, line {line}: YAML aliases (*) and tags (!) are not read. Write the value out."
                )
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            _check_nesting(path, depth)
        return yaml.load(text, yaml.BaseLoader)
    except InputError:
        raise
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        cause = " ".join(str(error).replace('in "<unicode string>",', "at").split())
        raise InputError(f"{path}: is not valid YAML ({cause}). Correct it.") from error


def read_xml(path: Path) -> ElementTree.Element:
    text = read_text(path, limits.MAX_XML_BYTES)
    if "<!ENTITY" in text:
        raise InputError(f"{path}: XML entities are not read. Remove the DOCTYPE, and write the values out.")
    try:
        root = ElementTree.fromstring(text.lstrip())
    except ElementTree.ParseError as error:
        raise InputError(f"{path}: is not valid XML ({error}). Correct it, or export it again.") from error
    level, depth = [root], 0
    while level:
        level, depth = [child for element in level for child in element], depth + 1
        _check_nesting(path, depth)
    return root


def member(entry: Any, key: str) -> Any:
    """Return what a JSON object must hold under `key`."""
    if not isinstance(entry, dict) or entry.get(key) is None:
        raise InputError(f'"{key}" is missing. Add it, or export the file again.')
    return entry[key]


def members(entry: Any, key: str) -> list[Any]:
    value = member(entry, key)
    if not isinstance(value, list):
        raise wrong(key, value, "a list")
    return value


def number(value: Any, what: str) -> float:
    try:
        if not isinstance(value, bool) and math.isfinite(float(value)):
            return float(value)
    except (TypeError, ValueError, OverflowError):
        pass
    raise wrong(what, value, "a number, such as 12 or 0.5")


def flag(value: Any, what: str) -> bool:
    spelling = str(value or 0).strip().lower() or "0"
    if spelling not in ("0", "1", "1.0", "false", "true"):
        raise wrong(what, value, "0 or 1")
    return spelling not in ("0", "false")


def name(value: Any, what: str) -> str:
    """Return a class or file name. Some tools write a name such as 7 as a number."""
    if type(value) is int:
        return str(value)
    if not isinstance(value, str) or not name_key(value):
        raise wrong(what, value, "a name")
    if not value.isprintable() and any(
        unicodedata.category(letter) in ("Cc", "Cs") for letter in "".join(value.split())
    ):
        raise wrong(what, value, "a name without control characters")
    return value


def wrong(what: str, value: Any, expected: str) -> InputError:
    found = "missing" if value is None or value == "" else reprlib.repr(value)
    return InputError(f"{what} is {found}, but must be {expected}. Correct it.")


def _check_nesting(path: Path, depth: int) -> None:
    if depth > limits.MAX_NESTING:
        raise InputError(f"{path}: nests over {limits.MAX_NESTING} levels deep, the limit. Flatten it.")
