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
def is_under(context: template.RequestContext, *names: str) -> bool:
    """Whether the page in view is one of these pages, or lies below one."""
    here = context.request.get_full_path().partition("?")[0]
    paths = {name: page_url(context, name).partition("?")[0] for name in names}
    return any(here == path or (name != "project" and here.startswith(path)) for name, path in paths.items())


@register.simple_tag(takes_context=True)
def tab(context: template.RequestContext, name: str, title: str, is_current: bool | None = None) -> str:
    current = is_under(context, name) if is_current is None else is_current
    return format_html(
        '<a href="{}" aria-current="{}">{}</a>',
        page_url(context, name),
        "page" if current else "false",
        title,
    )


@register.filter
def percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.1%}"
