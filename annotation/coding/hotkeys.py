"""Which key ticks which label."""

from annotation.codebooks.models import Codebook, Label
from annotation.codebooks.scheme import HOTKEYS, Scheme
from annotation.coding.models import ORDINARY_ROUND, Queue
from policyhub.core.database import update_rows


def hotkeys(scheme: Scheme) -> dict[int, str]:
    """By label id. The keys that no label has claimed go to whole dimensions, as far as they last."""
    choosable = [[node.label for node in tree.nodes if tree.is_choosable(node)] for tree in scheme.trees]
    free, keys = list(HOTKEYS), {}
    for label in (label for labels in choosable for label in labels if label.hotkey in free):
        free.remove(label.hotkey)
        keys[label.pk] = label.hotkey
    for labels in choosable:
        without = [label.pk for label in labels if label.pk not in keys]
        if len(without) <= len(free):
            keys |= {pk: free.pop(0) for pk in without}
    return keys


def keep_hotkeys(codebook: Codebook, before: Scheme, **signal: object) -> None:
    """Once people label, their fingers know the keys. If a change would shift any, labels get their own."""
    if not Queue.objects.filter(pk=codebook.pk).exclude(served=0, last_round=ORDINARY_ROUND).exists():
        return
    after = Scheme(codebook.pk, codebook.revision)
    nodes = (node for tree in after.trees for node in tree.nodes if tree.is_choosable(node))
    without = {node.label.pk for node in nodes if not node.label.hotkey}
    taken = {node.label.hotkey for tree in after.trees for node in tree.nodes}
    known = {pk: key for pk, key in hotkeys(before).items() if pk in without and key not in taken}
    if not known.items() <= hotkeys(after).items():
        update_rows(Label, {pk: {"hotkey": key} for pk, key in known.items()})
