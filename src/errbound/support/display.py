"""Results that a notebook can show."""

from collections.abc import Callable

_renderer: Callable[[object], str]


def set_renderer(renderer: Callable[[object], str]) -> None:
    """Say what turns a result into HTML. That code lies above every result, so it cannot be imported from here."""
    global _renderer
    _renderer = renderer


class Displayed:
    def _repr_html_(self) -> str:
        return _renderer(self)
