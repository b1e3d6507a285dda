"""Writing commented TOML, in which no name or label can become anything but text."""

import json
import re
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Section:
    """Lines of the study, and what the terminal should ask about them."""

    lines: list[str]
    question: str | None = None


def key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _escaped(name)


def value(content: Any) -> str:
    if isinstance(content, list | tuple):
        return f"[{', '.join(map(value, content))}]"
    if not isinstance(content, str):
        return repr(content).removesuffix(".0")
    if '"' in content and "'''" not in content and content.isprintable():
        return f"'''{content}'''" if "'" in content else f"'{content}'"
    return _escaped(content)


def _escaped(content: str) -> str:
    # JSON's escapes are TOML's too. Those that JSON leaves raw could hide or reorder text in an editor.
    text = json.dumps(content, ensure_ascii=False)
    return "".join(char if char.isprintable() else f"\\U{ord(char):08x}" for char in text)


def comment(text: str) -> str:
    return "# " + "".join(char if char.isprintable() else " " for char in text)


def remarked(line: str, remark: str) -> str:
    return f"{line:<32}  {comment(remark)}" if remark else line


def setting(name: str, content: Any, remark: str = "") -> str:
    return remarked(f"{name} = {value(content)}", remark)


def quoted_name(name: str) -> str:
    """A column's name, for use in an expression."""
    return '"' + name.replace('"', '""') + '"'


def percent(share: float) -> str:
    return "under 1%" if share < 0.01 else "over 99%" if 0.99 < share < 1 else f"{share:.0%}"


def some_of(names: list[str], most: int = 4) -> str:
    """The names in a sentence: the first few, and a count of the others."""
    if len(names) > most + 1:
        names = [*names[:most], f"{len(names) - most} more"]
    return " and ".join([", ".join(names[:-1]), names[-1]] if len(names) > 1 else names)
