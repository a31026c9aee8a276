"""Other tools' exports, recognised by their keys and rewritten as tables of ours."""

from annotation.exchange.options import Options
from annotation.exchange.peers import doccano, label_studio
from annotation.exchange.tables import Table


def translated(name: str, table: Table, options: Options) -> Table:
    """Any other table stays as it is."""
    if label_studio.wrote(table.header):
        return label_studio.read(table, options)
    if doccano.wrote(table.header, options):
        return doccano.read(name, table)
    return table
