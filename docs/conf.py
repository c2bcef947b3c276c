"""The manual as a site. The pages are plain Markdown, so what only the site needs is added here."""

import re

from docutils import nodes
from latex2mathml.converter import convert
from sphinx.application import Sphinx
from sphinx.util import logging
from sphinx.writers.html5 import HTML5Translator

project = "doalg"
extensions = ["myst_parser"]
myst_enable_extensions = ["dollarmath", "html_image"]
myst_heading_anchors = 4
highlight_language = "text"
# Smart quotes would make a dash of an undirected edge.
smartquotes = False

html_theme = "furo"
html_title = "doalg"
html_favicon = "../doalg/shells/workbench/icon.svg"
html_static_path = ["site.css"]
html_css_files = ["site.css"]
html_math_renderer = "mathml"
html_copy_source = False
html_show_copyright = False
html_use_index = False


def add_sidebar(app: Sphinx, page: str, source: list[str]) -> None:
    """Each heading of index.md that has a list of pages becomes a group of the sidebar."""
    if page != "index":
        return
    for section in source[0].split("\n## ")[1:]:
        caption = section.partition("\n")[0]
        pages = "\n".join(re.findall(r"^- \[.*?\]\(([\w-]+)\.md\)", section, re.MULTILINE))
        if pages:
            source[0] += f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n{pages}\n```\n"


def write_mathml(writer: HTML5Translator, formula: nodes.math | nodes.math_block) -> None:
    """Browsers typeset MathML themselves, so the site fetches nothing."""
    display = "block" if isinstance(formula, nodes.math_block) else "inline"
    # The converter does not space the sign of independence as a relation.
    mathml = convert(formula.astext().replace(r"\perp", r"\;\perp\;"), display=display)
    # The converter passes on a command that it does not know.
    if "\\" in mathml:
        logging.getLogger(__name__).warning("cannot typeset %s", formula.astext(), location=formula)
    writer.body.append(mathml)
    raise nodes.SkipNode


def setup(app: Sphinx) -> None:
    app.connect("source-read", add_sidebar)
    app.add_html_math_renderer("mathml", (write_mathml, None), (write_mathml, None))
