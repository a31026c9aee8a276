from django.utils.translation import get_language


def speaks_chinese() -> bool:
    """The page, report or job that is being worked on."""
    return (get_language() or "").startswith("zh")
