"""The way of every change on a page: a form, then a preview if answers can be touched, then a revision."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.utils.translation import gettext as _

from annotation.codebooks import history
from annotation.codebooks.models import Codebook, Dimension
from annotation.codebooks.pages import address_of
from annotation.codebooks.paths import format_path
from annotation.codebooks.scheme import Scheme, Tree, scheme_of
from annotation.editor.effects import Rehearsal, attempt, effects
from annotation.editor.forms import FileForm
from policyhub.core.access import Member
from policyhub.core.forms import refusals_shown_in


def own_dimension(member: Member, **lookup: Any) -> tuple[Dimension, Tree]:
    shown = Dimension.objects.filter(revision__lte=F("codebook__revision")).select_related(
        "codebook__project"
    )
    dimension = get_object_or_404(shown, codebook__project=member.project, **lookup)
    return dimension, next(it for it in scheme_of(dimension.codebook).trees if it.dimension == dimension)


def posted(request: HttpRequest) -> Any:
    return request.POST if request.method == "POST" else None


def sections(scheme: Scheme) -> list[dict[str, Any]]:
    """What `codebooks/tree.html` shows of each dimension."""
    return [
        {
            "tree": tree,
            "rules": history.rules_in_words(tree.dimension),
            "has_codes": any(node.label.code for node in tree.nodes),
            "has_texts": any(node.label.definition or node.label.examples for node in tree.nodes),
            "rows": [(node, None) for node in tree.nodes],
            "retired": [
                (label, format_path(tree.path_of(pk)), tree.today([pk]) and tree.format([pk]))
                for pk, label in tree.labels.items()
                if label.retired_at
            ],
        }
        for tree in scheme.trees
    ]


def change_page(
    request: HttpRequest,
    codebook: Codebook,
    form: forms.Form,
    change: Callable[..., object],
    *,
    template: str = "codebooks/form.html",
    back: str = "",
    **context: Any,
) -> HttpResponse:
    """`change` takes the form's values. A file is always previewed."""
    context["back"] = back = back or address_of(codebook)
    if form.is_valid():
        with refusals_shown_in(form):
            known, confirmed_at = codebook.revision, request.POST.get("revision")
            trial = attempt(
                codebook, partial(change, **form.cleaned_data), confirmed_at, isinstance(form, FileForm)
            )
            if trial:
                if confirmed_at:
                    messages.warning(request, _("The codebook has changed meanwhile. Look at this again."))
                return _preview(request, codebook, form, trial, context)
            if codebook.revision == known:
                messages.info(request, _("That changes nothing."))
            else:
                messages.success(request, _("Saved as revision %d.") % codebook.revision)
            return redirect(back)
    return TemplateResponse(request, template, {"form": form, **context})


def _preview(
    request: HttpRequest, codebook: Codebook, form: forms.Form, trial: Rehearsal, context: dict[str, Any]
) -> HttpResponse:
    counts = effects(codebook, trial)
    titles = {
        "answers": _("Answers that will read differently"),
        "decisions": _("Decisions that will read differently"),
        "changed": _("Units whose final answer is new, or reads differently"),
        "withdrawn": _("Units that lose their final answer for now"),
        "settled": _("Disputes that this settles"),
        "disputed": _("Units that become disputed"),
        "queued": _("Units that go back to the queue"),
        "unqueued": _("Units that leave the queue"),
    }
    context |= {
        "sentences": [history.in_words(difference) for difference in trial.differences],
        "effects": [(title, counts[key]) for key, title in titles.items() if counts[key] or key == "queued"],
        "sections": sections(trial.after)[len(trial.before.trees) :],
    }
    return preview_page(request, form, trial.before.revision, context)


def preview_page(
    request: HttpRequest, form: forms.Form, revision: int, context: dict[str, Any]
) -> HttpResponse:
    """Its button sends the form again, with the revision that was previewed."""
    sent = {**request.POST.dict(), "revision": revision}
    sent.pop("csrfmiddlewaretoken", None)
    if isinstance(form, FileForm):
        sent |= {"packed": form.packed, "stem": form.stem}
        context["notes"] = form.cleaned_data["sheet"].notes
    return TemplateResponse(request, "codebooks/preview.html", {"sent": sent.items(), **context})
