"""The pages that add and change labels."""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext as _

from annotation.codebooks import editing, reshaping
from annotation.codebooks.models import Label
from annotation.codebooks.pages import address_of
from annotation.codebooks.scheme import Tree, scheme_of
from annotation.editor.changing import change_page, own_dimension, posted
from annotation.editor.forms import AddLabelsForm, LabelForm, MergeForm, MoveForm, SplitForm
from policyhub.core.access import Member, project_view
from policyhub.core.models import Role, User


def _own_label(member: Member, label_id: int) -> tuple[Label, Tree]:
    shown = Label.objects.filter(revision__lte=F("dimension__codebook__revision"))
    label = get_object_or_404(shown, dimension__codebook__project=member.project, pk=label_id)
    label.dimension, tree = own_dimension(member, pk=label.dimension_id)
    return label, tree


def _label_view(view: Callable[[HttpRequest, User, Label, Tree], HttpResponse]) -> Callable[..., Any]:
    """For a manager, and a label that is in use."""

    @project_view(Role.MANAGER)
    @wraps(view)
    def with_label(request: HttpRequest, member: Member, label_id: int) -> HttpResponse:
        label, tree = _own_label(member, label_id)
        if label.pk in tree.position:
            return view(request, member.user, label, tree)
        messages.warning(request, _("“%s” is no longer in use.") % label.name)
        return redirect(address_of(label.dimension.codebook))

    return with_label


@project_view(Role.MANAGER)
def add(request: HttpRequest, member: Member, dimension_id: int) -> HttpResponse:
    dimension, tree = own_dimension(member, pk=dimension_id)
    return change_page(
        request,
        dimension.codebook,
        AddLabelsForm(tree, posted(request), initial={"under": request.GET.get("under")}),
        partial(editing.add_labels, dimension, member.user),
        heading=_("Add labels to %s") % dimension.name,
        note=_(
            "Units that are already labelled keep their labels. They count as not judged for the new ones, "
            "and return to the queue in random order."
        ),
    )


@_label_view
def edit(request: HttpRequest, author: User, label: Label, tree: Tree) -> HttpResponse:
    codebook = label.dimension.codebook
    then = tree.nodes[(tree.position[label.pk] + ("next" in request.POST)) % len(tree.nodes)]
    return change_page(
        request,
        codebook,
        LabelForm(scheme_of(codebook), tree, label, posted(request)),
        partial(editing.describe_label, label, author),
        template="codebooks/label.html",
        back=address_of(codebook, "edit-label", then.label.pk),
        heading=_("Edit %s") % label.name,
        tree=tree,
        current=tree.node(label.pk),
    )


@_label_view
def move(request: HttpRequest, author: User, label: Label, tree: Tree) -> HttpResponse:
    return change_page(
        request,
        label.dimension.codebook,
        MoveForm(tree, label, posted(request)),
        partial(reshaping.move, label, author),
        heading=_("Move %s") % tree.node(label.pk).full_name,
        note=_("Its answers move with it, and count for its new parent."),
    )


@_label_view
def merge(request: HttpRequest, author: User, label: Label, tree: Tree) -> HttpResponse:
    return change_page(
        request,
        label.dimension.codebook,
        MergeForm(tree, label, posted(request)),
        partial(reshaping.merge, label, author),
        heading=_("Merge %s") % tree.node(label.pk).full_name,
        note=_("Its answers count for the other label. Restoring it undoes that."),
    )


@_label_view
def split(request: HttpRequest, author: User, label: Label, tree: Tree) -> HttpResponse:
    return change_page(
        request,
        label.dimension.codebook,
        SplitForm(posted(request)),
        partial(reshaping.split, label, author),
        heading=_("Split %s") % tree.node(label.pk).full_name,
        note=_("The units that have this label go back to the queue, ahead of the others."),
    )


@_label_view
def retire(request: HttpRequest, author: User, label: Label, tree: Tree) -> HttpResponse:
    return change_page(
        request,
        label.dimension.codebook,
        forms.Form(posted(request)),
        partial(reshaping.retire, label, author),
        heading=_("Retire %s") % tree.node(label.pk).full_name,
        note=_(
            "It can no longer be chosen, nor can the labels under it. Units that have no other label "
            "go back to the queue. You can restore it later."
        ),
    )


@project_view(Role.MANAGER)
def restore(request: HttpRequest, member: Member, label_id: int) -> HttpResponse:
    label, _tree = _own_label(member, label_id)
    return change_page(
        request,
        label.dimension.codebook,
        forms.Form(posted(request)),
        partial(reshaping.restore, label, member.user),
        heading=_("Restore %s") % label.name,
        note=_("Its answers count for it again. Units that were labelled meanwhile go back to the queue."),
    )
