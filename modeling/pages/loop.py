"""The manager's hand on the loop: its settings, and the button that trains."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from annotation.codebooks.lookup import codebook_in_view
from annotation.codebooks.models import Codebook
from annotation.codebooks.pages import own_codebook
from annotation.codebooks.scheme import scheme_of
from modeling import parts, triggers, versions
from modeling.encoder_problems import check_folder
from modeling.learners.recipes import FINE_TUNED, NO_SUMMARY, QUICK, SVM, Recipe
from modeling.models import STRATEGY_NAMES, Loop, loop_of
from modeling.pages.frame import back_to, loop_status, model_page
from modeling.recipes import jobs
from modeling.recipes.form import check_recipe, default_recipe, known_summaries, method_named, model_field
from modeling.recipes.problems import check_available
from policyhub.core.access import Member, project_view
from policyhub.core.audit import Action
from policyhub.core.errors import Refusal
from policyhub.core.forms import changes_in, refusals_shown_in
from policyhub.core.models import Role


class LoopForm(forms.Form):
    retrain_every = forms.IntegerField(
        label=gettext_lazy("Retrain after this many new final answers"),
        min_value=0,
        max_value=1_000_000,
        help_text=gettext_lazy("With 0 and no schedule, a model is trained only when you ask for one."),
    )
    retrain_hours = forms.TypedChoiceField(
        label=gettext_lazy("Retrain on a schedule"),
        choices=Loop.Schedule.choices,
        coerce=int,
        help_text=gettext_lazy("Only if there are new final answers."),
    )
    recipe = forms.ChoiceField(
        label=gettext_lazy("Retrain with the recipe"),
        choices=[(name, name) for name in (QUICK, *FINE_TUNED, SVM)],
        required=False,
        help_text=gettext_lazy(
            "It takes the settings that it last had under “Train”. Any but quick can take hours, so let it "
            "wait for many answers, or for a schedule."
        ),
    )
    strategy = forms.ChoiceField(
        label=gettext_lazy("Which units come first"),
        choices=STRATEGY_NAMES,
        help_text=gettext_lazy(
            "“Most informative” did best on the data that we measured; a simulation compares them on yours. "
            "In random order nothing is suggested, and every answer adds to the random sample."
        ),
    )
    encoder = forms.CharField(
        label=gettext_lazy("Encoder for sentence embeddings"),
        required=False,
        max_length=500,
        help_text=gettext_lazy(
            "A name on Hugging Face, the full path of a folder on the server, or “none” for TF-IDF alone. "
            "Only a site administrator can change it."
        ),
    )

    def __init__(self, data: Any, codebook: Codebook, loop: Loop, is_administrator: bool) -> None:
        names = {"recipe": loop.recipe["name"] if loop.recipe else QUICK, "summary": codebook.summary}
        super().__init__(data, initial=forms.model_to_dict(loop) | names)
        self._codebook = codebook
        # It reads the server's folders, and fetches files of any size.
        self.fields["encoder"].disabled = not is_administrator
        self.fields["encoder"].widget.attrs["placeholder"] = settings.ENCODER
        if codebook.scope == Codebook.Scope.DOCUMENTS:
            self.fields["summary"] = model_field(
                _("Summary shown beside a long document"),
                known_summaries(codebook),
                is_administrator,
                required=False,
                help_text=_(
                    "“textrank” picks the document's most central sentences. A model writes its own, and may "
                    "err."
                ),
            )

    def clean_recipe(self) -> dict[str, Any] | None:
        if (name := self.cleaned_data["recipe"] or QUICK) == QUICK:
            return None
        last = jobs.last_asked(self._codebook, name)
        recipe = Recipe.stored(last.arguments["recipe"]) if last else default_recipe(name, self._codebook)
        with refusals_shown_in(self):
            check_recipe(recipe, scheme_of(self._codebook).trees)
        return recipe.as_stored()

    def clean_summary(self) -> str:
        method = method_named(self.cleaned_data["summary"] or NO_SUMMARY)
        with refusals_shown_in(self):
            check_available(Recipe(QUICK, summary=method))
        return method

    def clean_encoder(self) -> str:
        encoder: str = self.cleaned_data["encoder"]
        if "encoder" in self.changed_data:
            with refusals_shown_in(self):
                check_folder(encoder)
        return encoder


@model_page
def settings_page(request: HttpRequest, member: Member, codebook: Codebook) -> HttpResponse:
    before = loop_of(codebook)
    form = LoopForm(request.POST or None, codebook, before, member.user.is_superuser)
    if form.is_valid():
        member.log(Action.MODEL_SETTINGS, codebook.name, *changes_in(form))
        summary = form.cleaned_data.pop("summary", NO_SUMMARY)
        Codebook.objects.filter(pk=codebook.pk).update(summary=summary)
        if summary != NO_SUMMARY:
            jobs.request_summaries(codebook)
        Loop.objects.filter(pk=before.pk).update(**form.cleaned_data)
        loop = loop_of(codebook)
        if before.is_automatic and not loop.is_automatic:
            versions.withdraw_first_guess(codebook)
            loop = loop_of(codebook)
        if loop.wanted_encoder != before.wanted_encoder:
            triggers.train_afresh(codebook)
        elif loop.strategy != before.strategy and loop.live:
            (triggers.request_refresh if loop.live.is_restorable else triggers.request_training)(codebook)
        messages.success(request, _("The settings are saved."))
        return redirect(request.get_full_path())
    return TemplateResponse(
        request, "modeling/settings.html", {"form": form, **loop_status(before, codebook)}
    )


@project_view(Role.MANAGER)
@require_POST
def train(request: HttpRequest, member: Member, codebook_id: int) -> HttpResponse:
    codebook = own_codebook(member, codebook_id)
    triggers.train_afresh(codebook)
    member.log(Action.TRAINING, codebook.name)
    return back_to("model", codebook)


@project_view(Role.MANAGER)
@require_POST
def choose_part(request: HttpRequest, member: Member) -> HttpResponse:
    """The search is in the address. With none, the model learns from the whole corpus again."""
    if (codebook := codebook_in_view(request, member.project)) is None:
        raise Http404
    try:
        part = parts.part_of(codebook, request.GET.urlencode())
    except Refusal as refusal:
        messages.error(request, str(refusal))
    else:
        Loop.objects.update_or_create(codebook=codebook, defaults={"part": part})
        member.log(Action.MODEL_SETTINGS, codebook.name, parts.in_words(part) or _("All units"))
        triggers.request_retraining(codebook)
    return back_to("model", codebook)
