"""Table cells that stay text, whatever a class is called."""

import re

_LATEX = str.maketrans(
    {
        **{mark: "\\" + mark for mark in "&%$#_{}"},
        # After a row's closing \\, LaTeX would read a bare [ or * as its argument.
        **{mark: "{" + mark + "}" for mark in "[]*"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
    }
)


def text_cell(text: str) -> str:
    """Put an apostrophe before a CSV cell that a spreadsheet would run as a formula."""
    return f"'{text}" if re.match(r"[\t\r\n]|\s*[=+\-@]", text) else text


def line_cell(text: str) -> str:
    """Replace line breaks and control characters, which would break a row or drive a terminal."""
    return "".join(character if character.isprintable() else " " for character in text)


def latex_cell(text: str) -> str:
    return line_cell(text).translate(_LATEX)
