"""Units' labels, as pages show them."""

from collections.abc import Callable, Collection

from django.utils.translation import gettext as _

from annotation.codebooks.models import Codebook
from annotation.codebooks.scheme import Choice, Scheme, Tree, scheme_of
from annotation.coding.finals import stored_finals
from annotation.coding.models import Item


def final_choices(item_ids: list[int]) -> dict[int, Choice]:
    finals = stored_finals(item_ids)
    return {pk: {str(key): final.labels for key, final in finals[pk].items()} for pk in item_ids}


def _present_names(tree: Tree, label_ids: list[int]) -> list[str]:
    return [tree.node(pk).full_name for pk in tree.today(label_ids)]


def names_of(
    scheme: Scheme, choice: Choice, name: Callable[[Tree, list[int]], list[str]] = _present_names
) -> list[str]:
    names = []
    for tree in scheme.trees:
        if tree.key in choice:
            prefix = f"{tree.dimension.name}: " if len(scheme.trees) > 1 else ""
            chosen = name(tree, choice[tree.key]) if choice[tree.key] else [_("No label applies")]
            names += [prefix + each for each in chosen]
    return names


def labelling_of(codebook: Codebook | None, unit_ids: Collection[int]) -> dict[int, tuple[Item, list[str]]]:
    """By unit id: its item, if it has one, and the names of its final labels."""
    if codebook is None:
        return {}
    items = list(Item.objects.filter(unit__in=unit_ids, codebook=codebook, draw__ready=True))
    finals = final_choices([item.pk for item in items])
    return {item.unit_id: (item, names_of(scheme_of(codebook), finals[item.pk])) for item in items}
