from django import template
from django.urls import reverse
from django.utils.html import format_html

register = template.Library()


@register.simple_tag(takes_context=True)
def page_url(context: template.RequestContext, name: str, *ids: int, **query: str) -> str:
    """A page of the project in view, keeping the codebook that was chosen."""
    if codebook := context.request.GET.get("codebook"):
        query["codebook"] = codebook
    return reverse(name, args=[context["project"].name, *ids], query=query)


@register.simple_tag(takes_context=True)
def tab(context: template.RequestContext, name: str, title: str) -> str:
    address, here = page_url(context, name), context.request.get_full_path().partition("?")[0]
    path = address.partition("?")[0]
    is_current = here == path or (name != "project" and here.startswith(path))
    return format_html(
        '<a href="{}" aria-current="{}">{}</a>', address, "page" if is_current else "false", title
    )
