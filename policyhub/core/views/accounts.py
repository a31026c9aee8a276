from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth import views as auth_views
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse_lazy
from django.utils.crypto import constant_time_compare
from django.utils.translation import gettext as _

from policyhub.core import accounts
from policyhub.core.database import writing
from policyhub.core.forms import FirstAdministratorForm


@login_not_required
def setup(request: HttpRequest, token: str) -> HttpResponse:
    form = FirstAdministratorForm(request.POST or None)
    # One transaction, so that two people with the link cannot both use it.
    with writing():
        expected = accounts.setup_token()
        if expected is None or not constant_time_compare(token, expected):
            return render(request, "core/link_used.html", status=404)
        if form.is_valid():
            form.instance.is_superuser = True
            login(request, form.save(), settings.PASSWORD_BACKEND)
            return redirect("home")
    return render(request, "core/setup.html", {"form": form})


class SignIn(auth_views.LoginView):
    template_name = "core/sign_in.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(**kwargs, needs_setup=accounts.setup_token() is not None)


class Join(auth_views.PasswordResetConfirmView):
    """An invited user chooses a password, which uses up the link."""

    post_reset_login = True
    post_reset_login_backend = settings.PASSWORD_BACKEND
    success_url = reverse_lazy("home")

    def form_valid(self, form: Any) -> HttpResponse:
        accounts.after_reset(form.user)
        return super().form_valid(form)

    def get_template_names(self) -> list[str]:
        return ["core/join.html" if self.validlink else "core/link_used.html"]


class ChangePassword(auth_views.PasswordChangeView):
    template_name = "core/password.html"
    success_url = reverse_lazy("home")

    def form_valid(self, form: Any) -> HttpResponse:
        accounts.after_reset(form.user)
        messages.success(self.request, _("Your password is changed, and any API tokens are revoked."))
        return super().form_valid(form)


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    return render(request, "core/stale_form.html", status=403)
