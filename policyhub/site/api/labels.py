"""Labels as the API writes and reads them: full paths, by the name of their dimension."""

from collections.abc import Mapping
from typing import Any

from django.utils.translation import gettext as _
from rest_framework import exceptions, serializers

from annotation.codebooks import paths
from annotation.codebooks.drafts import MAX_CHOSEN
from annotation.codebooks.names import Names
from annotation.codebooks.scheme import Choice, Scheme, Tree
from policyhub.core.errors import Refusal
from policyhub.site.api.frame import one_of

Labels = dict[str, list[str]]


def labels_field(help_text: str = "", **more: Any) -> serializers.DictField:
    return serializers.DictField(
        child=serializers.ListField(child=serializers.CharField(max_length=3000), max_length=20 * MAX_CHOSEN),
        help_text=f"{help_text} Full paths, by dimension. An empty list is “no label applies”.".strip(),
        **more,
    )


def tree_of(scheme: Scheme, name: str | None, field: str = "dimension") -> Tree:
    try:
        return scheme.pick(name)
    except Refusal as refusal:
        raise one_of(field, [tree.dimension.name for tree in scheme.trees]) from refusal


def named(scheme: Scheme, choice: Choice) -> Labels:
    """As they are called today. A dimension of whose labels none is left is left out."""
    trees = (tree for tree in scheme.trees if tree.key in choice)
    return {
        tree.dimension.name: [tree.node(pk).full_name for pk in label_ids]
        for tree in trees
        if (label_ids := tree.today(choice[tree.key])) or not choice[tree.key]
    }


def as_given(scheme: Scheme, choice: Choice) -> Labels:
    trees = (tree for tree in scheme.trees if tree.key in choice)
    return {it.dimension.name: [paths.format_path(it.path_of(pk)) for pk in choice[it.key]] for it in trees}


def chosen(scheme: Scheme, labels: Mapping[str, list[str]], revision: int, field: str = "labels") -> Choice:
    """A label may also be given by its code, a former name, or its last name where that is clear."""
    if revision > scheme.revision:
        raise exceptions.ValidationError({"revision": [_("The codebook's is %d.") % scheme.revision]})
    choice: Choice = {}
    for dimension, written in labels.items():
        if (tree := scheme.find(dimension)) is None or tree.key in choice:
            raise one_of("labels", [each.dimension.name for each in scheme.trees])
        names, choice[tree.key] = Names(tree), []
        for each in written:
            found = [pk for path in paths.split_paths(each) for pk in names.candidates(path, revision) or [0]]
            if len(found) != 1 or not found[0]:
                said = _("“%(label)s” is not the full path of one label of “%(dimension)s”.")
                raise exceptions.ValidationError({field: [said % {"label": each, "dimension": dimension}]})
            choice[tree.key] += found
    if not choice:
        raise one_of("labels", [each.dimension.name for each in scheme.trees])
    return choice
