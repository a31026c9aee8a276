"""An analysis' table as HTML. A template would take ten times as long for its thousands of cells."""

from collections.abc import Callable
from html import escape

from django.utils.safestring import SafeString

from analytics.analyses.result import Cell, Link, Table


def table_html(table: Table, address: Callable[[Link], str] | None = None) -> SafeString:
    def written(tag: str, cell: Cell, scope: str = "") -> str:
        text = escape(cell.text)
        if address and cell.link is not None and cell.text != "–":
            text = f'<a href="{escape(address(cell.link))}">{text}</a>'
        detail = f"<small>{escape(cell.detail)}</small>" if cell.detail else ""
        style = f' class="{escape(cell.style)}"' if cell.style else ""
        return f"<{tag}{style}{scope}>{text}{detail}</{tag}>"

    head = "".join(written("th", cell, ' scope="col"') for cell in table.header)
    rows = (
        written("th", first, ' scope="row"') + "".join(written("td", cell) for cell in cells)
        for first, *cells in table.rows
    )
    body = "".join(f"<tr>{row}</tr>\n" for row in rows)
    return SafeString(f'<table class="results"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>')
