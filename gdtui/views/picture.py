"""The screen as an SVG picture."""

import html
import io
from collections.abc import Iterable

from rich.console import Console
from rich.segment import Segment, Segments
from rich.style import Style
from rich.terminal_theme import TerminalTheme

from gdtui.views.canvas import Canvas, width_of
from gdtui.views.theme import styles

# Rich's own template fetches a font from the web whenever the picture is opened.
TEMPLATE = """<svg xmlns="http://www.w3.org/2000/svg" xml:space="preserve"
 viewBox="0 0 {terminal_width} {terminal_height}">
<style>
.{unique_id}-matrix {{ font-family: "DejaVu Sans Mono", Menlo, Consolas, monospace; font-size: {char_height}px; }}
{styles}
</style>
<defs>{lines}</defs>
{backgrounds}
<g class="{unique_id}-matrix">{matrix}</g>
</svg>
"""


def segments(canvas: Canvas, y: int, theme: str) -> list[Segment]:
    return [Segment(text, styles(theme)[ink]) for text, ink in canvas.runs(y)]


def svg(lines: Iterable[Iterable[Segment]], width: int) -> str:
    console = Console(file=io.StringIO(), width=width, record=True, force_terminal=True, no_color=False)
    console.print(Segments([segment for line in lines for segment in (*line, Segment.line())]), end="")
    colours = [(0, 0, 0), (205, 49, 49), (13, 188, 121), (229, 229, 16), (36, 114, 200), (188, 63, 188), (17, 168, 205)]
    theme = TerminalTheme((28, 28, 28), (208, 208, 208), [*colours, (229, 229, 229)])
    return console.export_svg(code_format=TEMPLATE, theme=theme, unique_id="gdtui")


def is_ours(path: str) -> bool:
    """Whether the file is a picture that gdtui drew."""
    try:
        with open(path, "rb") as file:
            return b"<style>\n.gdtui-matrix {" in file.read(300)
    except OSError:
        return False


def canvas_html(canvas: Canvas, theme: str) -> str:
    """Browsers take braille and box characters from other fonts, so each is given the width of its cells."""

    def span(text: str, style: Style) -> str:
        cells = (
            html.escape(c) if c.isascii() else f'<span style="display:inline-block;width:{width_of(c)}ch">{c}</span>'
            for c in text
        )
        return f'<span style="{style.get_html_style()}">{"".join(cells)}</span>'

    rows = ("".join(span(text, styles(theme)[ink]) for text, ink in canvas.runs(y)) for y in range(canvas.height))
    look = f"{styles(theme)[0].get_html_style()};font:13px/1.15 monospace;white-space:pre;width:max-content;padding:4px"
    return f'<pre style="{look}">' + "\n".join(rows) + "</pre>"


def canvas_svg(canvas: Canvas, theme: str) -> str:
    return svg((segments(canvas, y, theme) for y in range(canvas.height)), canvas.width)
