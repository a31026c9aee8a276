from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from policyhub.core import tokens
from policyhub.core.access import signed_in
from policyhub.core.forms import refusals_shown_in


class TokenForm(forms.Form):
    name = forms.CharField(
        label=gettext_lazy("What it is for"), max_length=100, help_text=gettext_lazy("Such as “my notebook”.")
    )


def show(request: HttpRequest) -> HttpResponse:
    user, secret = signed_in(request), None
    if "revoke" in request.POST:
        for token in user.tokens.all():
            if str(token.pk) == request.POST["revoke"]:
                token.delete()
                messages.success(request, _("The token “%s” is revoked.") % token.name)
        return redirect("tokens")
    form = TokenForm(request.POST or None)
    if form.is_valid():
        with refusals_shown_in(form):
            # No redirect: the secret would have to be kept somewhere until the next page.
            secret, form = tokens.issue(user, form.cleaned_data["name"]), TokenForm()
    context = {"form": form, "secret": secret, "tokens": user.tokens.order_by("-pk")}
    return render(request, "core/tokens.html", context)
