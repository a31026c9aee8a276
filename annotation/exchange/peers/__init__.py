"""Other tools' exports, recognised by their keys and rewritten as tables of ours."""

from dataclasses import replace
from itertools import chain, islice

from annotation.corpus.text import fold
from annotation.exchange.columns import read_header
from annotation.exchange.options import Options
from annotation.exchange.peers import doccano, label_studio
from annotation.exchange.peers.tasks import records_of
from annotation.exchange.tables import WORKBOOKS, Table

ROWS_SEEN = 200


def translated(name: str, table: Table, options: Options) -> Table:
    """Any other table stays as it is. Neither tool writes a workbook, or names a `coder`."""
    header = table.header if table.records else _respelt(table.header)
    columns = read_header(header, options.columns)
    if name.lower().endswith(WORKBOOKS) or any(column.role == "coder" for column in columns):
        return table
    head = list(islice(table.lines, ROWS_SEEN))
    first = [
        record for _number, record in records_of(Table(header, iter(head), records=table.records[:ROWS_SEEN]))
    ]
    table = replace(table, lines=chain(head, table.lines))
    if first and label_studio.wrote(header, first):
        return replace(label_studio.read(replace(table, header=header), options), tool="Label Studio")
    if first and doccano.wrote(columns, first):
        return replace(doccano.read(name, replace(table, header=header)), tool="doccano")
    return table


def _respelt(header: list[str]) -> list[str]:
    """The tools' keys as they write them. An `ID` beside `id` is the user's own."""
    names = [name.strip() for name in header]
    keys = {fold(key): key for key in (*label_studio.FLAT_KEYS, *doccano.KEYS) if key not in names}
    return [keys.pop(fold(name), name) for name in names]
