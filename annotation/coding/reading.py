"""Reading order: where a unit stands among a person's assignments."""

from collections import defaultdict
from collections.abc import Sequence

from annotation.codebooks.models import Codebook
from annotation.coding.models import Assignment, Item, Reason
from policyhub.core.database import insert_rows


def place_of(document_number: int, start: int) -> int:
    """Above the places of other rounds, which are short and so go first."""
    return (document_number << 32) + start


def extend(codebook: Codebook, item_ids: Sequence[int]) -> None:
    """Give new units, as from a merge or a split, to those who are still reading their documents."""
    items = Item.objects.filter(pk__in=item_ids)
    unread = Assignment.objects.filter(
        round__in=codebook.rounds.filter(kind=Reason.READING),
        item__unit__document__in=items.values("unit__document"),
        done=False,
    )
    readers: dict[int, dict[int, int]] = defaultdict(dict)
    for document_id, annotator_id, round_id in unread.values_list(
        "item__unit__document", "annotator", "round"
    ):
        readers[document_id][annotator_id] = round_id
    units = items.values_list("pk", "unit__document", "unit__document__number", "unit__start")
    rows = [
        {"item_id": pk, "annotator_id": annotator_id, "round_id": round_id, "place": place_of(number, start)}
        for pk, document_id, number, start in (units if readers else ())
        for annotator_id, round_id in readers[document_id].items()
    ]
    insert_rows(Assignment, rows, codebook_id=codebook.pk, awaited=True)
