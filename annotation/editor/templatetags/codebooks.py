from typing import Any

from django import template

from annotation.codebooks.models import Codebook
from annotation.codebooks.starters import STARTERS

register = template.Library()


@register.inclusion_tag("codebooks/starters.html", takes_context=True)
def starter_cards(context: template.RequestContext) -> dict[str, Any]:
    """Any page without a codebook offers them, so no view has to pass them on."""
    return {"project": context["project"], "starters": STARTERS.items(), "scopes": Codebook.Scope.choices}
