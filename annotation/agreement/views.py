"""The agreement page, and the units behind a disagreement."""

from collections import defaultdict
from typing import Any

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.template.response import TemplateResponse

from annotation.agreement.independent import History, measured_rounds
from annotation.agreement.report import Agreement, Row
from annotation.agreement.tables import table_rows
from annotation.agreement.verdicts import MIN_UNITS, Verdict
from annotation.codebooks.lookup import codebook_in_view
from annotation.codebooks.models import Codebook
from annotation.codebooks.scheme import Tree, scheme_of
from annotation.coding.models import ORDINARY_ROUND, Item
from policyhub.core.access import Member, project_view
from policyhub.core.downloads import table_download
from policyhub.core.models import Role, User

PAGE_SIZE = 25
PEOPLE_SHOWN = 5  # of those who gave one answer


def _chosen(request: HttpRequest, name: str, choices: dict[str, Any], default: Any = None) -> Any:
    if (wanted := request.GET.get(name)) and wanted not in choices:
        raise Http404
    return choices[wanted] if wanted else default


def _filters(request: HttpRequest, codebook: Codebook) -> dict[str, Any]:
    trees = scheme_of(codebook).trees
    rounds = measured_rounds(codebook)
    numbers = {str(number): number for number in rounds}
    return {
        "trees": trees,
        "tree": _chosen(request, "dimension", {tree.key: tree for tree in trees}, trees[0]),
        "rounds": list(filter(None, rounds.values())),
        "round": _chosen(request, "round", numbers),
        "ordinary_round": ORDINARY_ROUND,
    }


@project_view(Role.REVIEWER)
def agreement(request: HttpRequest, member: Member) -> HttpResponseBase:
    if (codebook := codebook_in_view(request, member.project)) is None:
        return TemplateResponse(request, "agreement/agreement.html")
    context, history = _filters(request, codebook), History(codebook)
    tree = context["tree"]
    report = Agreement(history, tree, context["round"]).report()
    if "download" in request.GET:
        return table_download(f"{member.project.name}-agreement", "csv", table_rows(report))
    headlines = (
        (each, report if each is tree else Agreement(history, each, context["round"]).headline)
        for each in context["trees"]
    )
    coder = request.GET.get("coder")
    pairs = [pair for pair in report["pairs"] if not coder or coder in pair["coders"]]
    context |= {
        "report": report,
        "headlines": list(headlines),
        "page": Paginator(pairs, PAGE_SIZE).get_page(request.GET.get("page")),
        "least_units": MIN_UNITS,
        **_by_label(tree, report),
    }
    return TemplateResponse(request, "agreement/agreement.html", context)


def _by_label(tree: Tree, report: Row) -> dict[str, Any]:
    labels = [(node, report["labels"][node.full_name]) for node in tree.nodes]
    nodes = {node.full_name: node for node in tree.nodes}
    return {
        "labels": labels,
        "doubts": [
            (verdict, found)
            for verdict in (Verdict.UNRELIABLE, Verdict.UNCERTAIN, Verdict.TOO_LITTLE)
            if (found := [node for node, row in labels if row["verdict"] == verdict])
        ],
        "confusions": [(*map(nodes.get, row["labels"]), row["units"]) for row in report["confusions"]],
    }


@project_view(Role.REVIEWER)
def differing_units(request: HttpRequest, member: Member, label_id: int) -> HttpResponse:
    """With `?against=`, those on which another person chose that label in its place, or `none`."""
    if (codebook := codebook_in_view(request, member.project)) is None:
        raise Http404
    context = _filters(request, codebook)
    tree = context["tree"]
    if label_id not in tree.position:
        raise Http404
    other = _chosen(request, "against", {"none": None, **{str(node.label.pk): node for node in tree.nodes}})
    found = Agreement(History(codebook), tree, context["round"])
    if request.GET.get("against"):
        item_ids = found.ratings.units_confusing(label_id, other and other.label.pk)
    else:
        item_ids = found.units_split_on(label_id)
    page = Paginator(item_ids, PAGE_SIZE).get_page(request.GET.get("page"))
    context |= {"node": tree.node(label_id), "other": other, "page": page, "rows": _rows(found, list(page))}
    return TemplateResponse(request, "agreement/units.html", context)


def _rows(found: Agreement, item_ids: list[int]) -> list[tuple[Item, list[Row]]]:
    """Each item with its different first answers, the commonest first."""
    firsts = [first for first in found.blind if first.item in item_ids]
    people = User.objects.in_bulk({first.person for first in firsts})
    givers: dict[int, dict[tuple[int, ...], list[str]]] = defaultdict(lambda: defaultdict(list))
    for first in firsts:
        givers[first.item][first.labels].append(people[first.person].display_name)

    def answers(item: Item) -> list[Row]:
        return [
            {
                "nodes": [found.tree.node(pk) for pk in found.tree.today(labels)],
                "people": names[:PEOPLE_SHOWN],
                "more": len(names[PEOPLE_SHOWN:]),
            }
            for labels, names in sorted(givers[item.pk].items(), key=lambda each: -len(each[1]))
        ]

    items = Item.objects.filter(pk__in=item_ids).select_related("unit").order_by("pk")
    return [(item, answers(item)) for item in items]
