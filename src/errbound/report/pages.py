"""A view as HTML: a self-contained page, or part of a notebook. None loads anything, and only a game has a script."""

import base64
import hashlib
from dataclasses import dataclass
from functools import cache
from importlib import resources
from typing import Any

import jinja2

from errbound.report.plain_terms import Terms
from errbound.report.plots import figure_of, rendered
from errbound.report.terminal import as_text
from errbound.report.view import result_in, view_of
from errbound.support.text import printable
from errbound.version import __version__


@dataclass(frozen=True)
class Provenance:
    """What a page was made from. Python has no `command`."""

    source: str | None = None
    digest: str | None = None
    command: str | None = None


def as_html(
    result: Any, provenance: Provenance | None = None, title: str | None = None, notes: str | None = None
) -> str:
    """A whole page or, with no provenance, a fragment for a notebook."""
    result = result_in(result)
    view = view_of(result)
    body = view.layout if view.title else "text.html"
    if body == "fragment.html":
        # Imported here, because a plan or a bound loads no heavy library.
        from errbound.report.review import review_of
    game = _game(view.game()) if provenance and view.game else {}
    return (
        _templates()
        .get_template("game.html" if game else "page.html" if provenance else body)
        .render(
            **game,
            view=view,
            review=review_of(result, view) if body == "fragment.html" and not game else None,
            terms=Terms(),
            body=body,
            svg=view.figure and _svg(result, is_for_phone=False),
            narrow_svg=view.figure and provenance and not game and _svg(result, is_for_phone=True),
            provenance=provenance,
            title=title,
            notes=notes and str(notes).replace("\r\n", "\n").expandtabs(),
            version=__version__,
            as_text=as_text,
        )
    )


def _svg(result: Any, *, is_for_phone: bool) -> str:
    """Draw the plot as an image, which can hold no markup that a browser would run."""
    return base64.b64encode(rendered(figure_of(result, is_for_phone=is_for_phone), "svg")).decode()


def _game(game: dict[str, Any]) -> dict[str, Any]:
    """The page's policy names its one script by a hash, so that no other could run."""
    script = (resources.files("errbound.report") / "templates" / "game.js").read_text(encoding="utf-8")
    script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return {"game": game, "script": script, "script_hash": script_hash}


@cache
def _templates() -> jinja2.Environment:
    def visible(value: Any) -> Any:
        is_text = isinstance(value, str) and not hasattr(value, "__html__")
        return "\n".join(map(printable, value.split("\n"))) if is_text else value

    loader = jinja2.PackageLoader("errbound.report")
    return jinja2.Environment(
        loader=loader,
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=visible,
    )
