"""The exceptions."""

import re

_KEYWORDS = {
    "class": "target",
    "input-size": "size",
    "output-kind": "output_kind",
    "sample-range": "sample_range",
}
_SAME = "at|channel|deviation|fit|force|interpolation|labels|layer|mean|output|preset|resize"
_FLAG = re.compile(
    rf"(?<!\S)--({'|'.join(_KEYWORDS)}|{_SAME})\b(?: ([\d,.-]*\d|crop|digit|raw|each)\b)?"
)


class Error(Exception):
    """The base of convscope's exceptions."""


class InputError(Error, ValueError):
    """A model, an input or an argument cannot be used."""


class LayerError(InputError, KeyError):
    """The model has no tensor or module of this name."""

    __str__ = InputError.__str__


class MachineError(Error, RuntimeError):
    """The machine lacks something, such as a GPU, a display or a package."""


def in_keywords(message: str) -> str:
    """The engine's messages name flags, and Python has keyword arguments in their place."""

    def keyword(flag: re.Match[str]) -> str:
        name, value = _KEYWORDS.get(flag[1], flag[1]), flag[2] or ""
        if name == "force":
            return "force=True"
        if value.isalpha():
            value = repr(value)
        return f"{name}=({value})" if "," in value else f"{name}={value}"

    return _FLAG.sub(keyword, re.sub(r"^--[a-z]+: ", "", message))


def from_engine(kind: str, message: str) -> Error:
    """The bindings raise what this returns."""
    return (InputError if kind == "input" else MachineError)(in_keywords(message))
