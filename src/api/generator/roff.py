"""The little of roff that the manual needs."""

import re
import textwrap


def escape(text: str) -> str:
    text = text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq")
    return re.sub(r"^\.", r"\\&.", text, flags=re.MULTILINE)


def prose(text: str) -> str:
    """Paragraphs in the markup of the tables."""
    marked = escape(textwrap.dedent(text).strip())
    marked = re.sub(r"\*(\w+)\*", r"\\fI\1\\fP", marked)
    marked = re.sub(r"`([^`]+)`", r"\\fB\1\\fP", marked)
    return re.sub(r"\n{2,}", "\n.PP\n", marked)


def code(text: str) -> str:
    return f".EX\n{escape(text.strip())}\n.EE"


def section(title: str, *paragraphs: str) -> str:
    """A section, or nothing if all its paragraphs are empty."""
    body = "\n.PP\n".join(filter(None, paragraphs))
    return f".SH {title}\n{body}\n" if body else ""
