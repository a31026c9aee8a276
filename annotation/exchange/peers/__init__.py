"""Other tools' exports, recognised by their keys and rewritten as tables of ours."""

from dataclasses import replace
from itertools import chain, islice

from annotation.exchange.columns import read_header
from annotation.exchange.options import Options
from annotation.exchange.peers import doccano, label_studio
from annotation.exchange.peers.tasks import records_of
from annotation.exchange.tables import WORKBOOKS, Table

ROWS_SEEN = 200


def translated(name: str, table: Table, options: Options) -> Table:
    """Any other table stays as it is. Neither tool writes a workbook, or names a `coder`."""
    columns = read_header(table.header, options.columns)
    if name.lower().endswith(WORKBOOKS) or any(column.role == "coder" for column in columns):
        return table
    head = list(islice(table.lines, ROWS_SEEN))
    first = [
        record
        for _number, record in islice(
            records_of(Table(table.header, iter(head), records=table.records)), ROWS_SEEN
        )
    ]
    table = replace(table, lines=chain(head, table.lines))
    if first and label_studio.wrote(table.header, first):
        return replace(label_studio.read(table, options), tool="Label Studio")
    if first and doccano.wrote(columns, first):
        return replace(doccano.read(name, table), tool="doccano")
    return table
