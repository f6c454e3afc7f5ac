"""The report: one HTML page that needs no other file and runs no script."""

import base64
import html
import re
from collections.abc import Sequence
from dataclasses import dataclass

from combiner.render.blocks import Table, TextBlock, printable
from combiner.render.html_blocks import as_html

_MOST_ROWS_OPEN = 60
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1a1a1a; background: white; max-width: 66rem; margin: 2rem auto;
  padding: 0 1rem; overflow-wrap: break-word; }
h1 { line-height: 1.2; margin-bottom: .4rem; }
h2 { margin-top: 2.4rem; border-bottom: 1px solid #ccc; }
.headline { font-size: 1.35rem; margin: .4rem 0; }
nav a { margin-right: 1rem; white-space: nowrap; color: #0072B2; }
section { overflow-x: auto; }
img { max-width: 100%; }
table { border-collapse: collapse; margin: 1rem 0; font-size: .9rem; font-variant-numeric: tabular-nums; }
caption { text-align: left; font-weight: 600; }
th, td { padding: .12rem .6rem; vertical-align: top; }
thead { border-bottom: 1px solid #555; }
tbody tr:nth-child(even) { background: #f3f5f7; }
math { font-size: 1.15em; margin: .15em 0; }
summary { cursor: pointer; color: #0072B2; }
pre { background: #f3f5f7; padding: .6rem; white-space: pre-wrap; }
#warnings p { border-left: 4px solid #D55E00; padding-left: .7rem; }
"""


@dataclass(frozen=True)
class Section:
    """`images` come from `image`. Long tables, and with `folded` all tables, open on a click."""

    title: str
    blocks: Sequence[TextBlock]
    images: Sequence[str] = ()
    folded: bool = False


def _text(text: str) -> str:
    return html.escape(printable(text))


def image(svg: str, description: str) -> str:
    data = base64.b64encode(svg.encode()).decode()
    return f'<img alt="{_text(description)}" src="data:image/svg+xml;base64,{data}">'


def page(title: str, headline: Sequence[str], sections: Sequence[Section], command: str, origin: str) -> str:
    anchored = _anchored(sections)
    links = " ".join(f'<a href="#{anchor}">{_text(section.title)}</a>' for anchor, section in anchored.items())
    lines = [
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
        f"<title>{_text(title)}</title>\n<style>{_STYLE}</style>\n</head>\n<body>\n<h1>{_text(title)}</h1>",
        *(f'<p class="headline">{_text(line)}</p>' for line in headline),
        f"<nav>{links}</nav>",
        *(_section(section, anchor) for anchor, section in anchored.items()),
        f"<h2>How this page was made</h2>\n<pre>{_text(command)}</pre>\n{as_html([origin])}\n</body>\n</html>\n",
    ]
    return "\n".join(lines)


def _anchored(sections: Sequence[Section]) -> dict[str, Section]:
    anchored: dict[str, Section] = {}
    for section in sections:
        anchor = re.sub(r"\W+", "-", section.title.lower()).strip("-")
        while not anchor or anchor in anchored:
            anchor += f"-{len(anchored)}"
        anchored[anchor] = section
    return anchored


def _section(section: Section, anchor: str) -> str:
    tables = [block for block in section.blocks if isinstance(block, Table)]
    body = as_html(section.blocks)
    if tables and (section.folded or max(len(table.rows) for table in tables) > _MOST_ROWS_OPEN):
        words = as_html(block for block in section.blocks if isinstance(block, str))
        body = f"{words}\n<details><summary>Show the details</summary>\n{as_html(tables)}</details>"
    parts = [f"<h2>{_text(section.title)}</h2>", *section.images, body]
    return "\n".join([f'<section id="{anchor}">', *parts, "</section>"])
