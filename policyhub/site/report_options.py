"""From the options of the command and the API, which name things, to the address that the page would have."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from django.http import QueryDict

from analytics.analyses import analysis_named
from analytics.analyses.asking import FILTERS
from analytics.analyses.base import Analysis
from analytics.analyses.result import Record
from analytics.analyses.shares import BETWEEN_KEYS, group_name
from analytics.analyses.themes import ThemeUnits
from analytics.data.groupings import grouping
from analytics.data.study import Snapshot
from analytics.measures.groups import MISSING_NAME
from annotation.codebooks.models import Codebook
from annotation.codebooks.scheme import Tree, scheme_of
from annotation.corpus.text import fold
from policyhub.core.errors import Refusal

# As users know them, where the address has another name.
OPTIONS = {"leave": "leave-out", "q": "words", "first": "from", "last": "to", "within": "in"}
FURTHER = {"shares": ["compare"], "corpus": ["dimension"]}


@dataclass(frozen=True)
class Asking:
    snapshot: Snapshot
    name: str
    spelt: Callable[[str], str]  # an option's name, as this interface writes it

    def query(self, options: dict[str, Any]) -> QueryDict:
        """For themes, it says in which units they are to be found."""
        snapshot, name, options = self.snapshot, self.name, dict(options)
        settings = ThemeUnits.settings if name == "themes" else analysis_named(name).settings
        self.refuse_others(options, [*settings, *FILTERS, "within", *FURTHER.get(name, [])])
        query = QueryDict(mutable=True)
        if name == "shares":
            query["by"] = ""  # where the page begins with years
        if snapshot.codebook and name != "corpus":
            options |= _ids(snapshot.codebook, name, options)
        if "compare" in options:
            by = [grouping(snapshot.frame, options[each]) for each in ("by", "then") if each in options]
            for setting, written in zip(("one", "other"), options.pop("compare"), strict=True):
                if len(parts := written.split(BETWEEN_KEYS, len(by) - 1)) != len(by):
                    names = map(self.spelt, ("compare", "by", "then"))
                    raise Refusal("{} takes two groups of {}; with {}, each as “A × B”.".format(*names))
                keys = (each.key_named(part) for each, part in zip(by, parts, strict=True))
                options[setting] = group_name(tuple(keys))
        for pair in options.pop("within", ()):
            field, equals, group = pair.partition("=")
            if not equals:
                raise Refusal(f"Write {self.spelt('in')} FIELD=GROUP, such as year=2020.")
            query.update(
                {"of": field, "is": grouping(snapshot.frame, field).key_named(group or MISSING_NAME)}
            )
        for option, value in options.items():
            query.setlist(option, list(map(str, value if isinstance(value, list) else [value])))
        return query

    def view(self, query: QueryDict, for_reading: bool = False) -> Analysis:
        view = analysis_named(self.name)(self.snapshot, query, for_reading)
        if "one" in query and "differences" not in view.further_tables():
            raise Refusal(
                f"{self.spelt('compare')} takes two different groups that both have units in this view."
            )
        return view

    def refuse_others(self, options: Iterable[str], taken: Sequence[str]) -> None:
        if others := [self.spelt(OPTIONS.get(name, name)) for name in options if name not in taken]:
            raise Refusal(f"“{self.name}” takes no {', '.join(others)}.")


def records_of(view: Analysis, table: str | None) -> Iterable[Record]:
    further = view.further_tables()
    if table and table not in further:
        raise Refusal(f"There is no table “{table}”. Further tables here: {', '.join(further) or 'none'}.")
    return further[table][1]() if table else view.records()


def _ids(codebook: Codebook, analysis: str, options: dict[str, Any]) -> dict[str, Any]:
    scheme = scheme_of(codebook)
    if analysis == "crosstab":  # it takes the first two by default
        trees = {name: scheme.pick(options[name]) for name in ("dimension", "across") if name in options}
    else:
        trees = {"dimension": scheme.pick(options.get("dimension"))}
    ids: dict[str, Any] = {name: tree.key for name, tree in trees.items()}
    among = scheme.trees if analysis == "crosstab" else list(trees.values())
    if "leave" in options:
        ids["leave"] = [pk for name in options["leave"] for pk in _labels_named(among, name)]
    if "label" in options:
        ids["label"] = _labels_named(among, options["label"])[0]
    return ids


def _labels_named(trees: Sequence[Tree], name: str) -> list[int]:
    """By the full path or, where that is clear, by its end: in each of these dimensions, one at most."""
    found = []
    for tree in trees:
        nodes = [node for node in tree.nodes if fold(node.full_name) == fold(name)]
        nodes = nodes or [
            node for node in tree.nodes if fold(name) in (fold(node.label.name), fold(node.label.second_name))
        ]
        if len(nodes) > 1:
            raise Refusal(f"Name one of these labels in full: {'; '.join(node.full_name for node in nodes)}")
        found += [node.label.pk for node in nodes]
    if not found:
        raise Refusal(f"There is no label “{name}”.")
    return found
