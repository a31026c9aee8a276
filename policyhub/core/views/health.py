from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, JsonResponse

from policyhub.core import health


@login_not_required
def show(request: HttpRequest) -> JsonResponse:
    """Anyone may ask, so it gives states, and no names or paths."""
    states = {name: finding.state for name, finding in health.findings().items()}
    worst = max(states.values(), key=[health.OK, health.WARNING, health.FAILED].index)
    return JsonResponse({"status": worst, **states}, status=503 if worst == health.FAILED else 200)
