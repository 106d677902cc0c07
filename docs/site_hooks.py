"""What MkDocs does to each page as it builds the site: formulas, the text to copy, and the rank in a search."""

import html
import re

from latex2mathml.converter import convert

FORMULA = re.compile(r'<(span|div) class="arithmatex">\\[(\[](.*?)\\[)\]]</\1>', re.DOTALL)
SESSION = re.compile(r'(<div class="language-(?:console|pycon|python) highlight")(>.*?</div>)', re.DOTALL)
PROMPT = re.compile(r"^(?:\$|>>>) (.*)", re.MULTILINE)
TASK_BOOST, API_BOOST = 3, 0.0002


def typeset(match):
    """A browser draws MathML by itself, with no script or font to load."""
    tex = re.sub(r"\\ln(?= ?[\w\\])", r"\\ln\\,", html.unescape(match[2]))
    tex = re.sub(r"(?<=[\w)] )(?=\\(?:ln|log))", r"\\,", tex)  # TeX would space these by itself.
    return convert(tex, display="block" if match[1] == "div" else "inline")


def with_text_to_copy(match):
    """The theme's button copies `data-copy`, where there is one."""
    commands = PROMPT.findall(html.unescape(re.sub("<[^>]*>", "", match[0])))
    text = html.escape("\n".join(commands))
    return f'{match[1]} data-copy="{text}"{match[2]}' if commands else match[0]


def on_page_content(content, page, **_):
    if page.file.src_uri.startswith("api"):
        page.meta["search"] = {"boost": API_BOOST}
    elif page.parent and page.parent.title == "Tasks":
        page.meta["search"] = {"boost": TASK_BOOST}
    return SESSION.sub(with_text_to_copy, FORMULA.sub(typeset, content))
