"""Cross-headings: the unnumbered lines that group the sections of an English act."""

from .numbering import BARE_STYLE, UNNUMBERED, Marker, Position
from .outline import MAX_DEPTH, Entry
from .titles import is_label
from .wording import is_chinese

_MAX_WIDTH = 90
_REACH = 400


def with_crossheads(text: str, outline: list[Entry]) -> list[Entry]:
    """Each heads the sections after it, up to the next cross-heading or the end of their division."""
    entries: list[Entry] = []
    open_depth: int | None = None
    previous: Marker | None = None
    for entry in outline:
        if open_depth is not None and entry.depth < open_depth:
            open_depth = None
        if open_depth in (None, entry.depth) and (crosshead := _above(text, entry.marker, previous)):
            entries.append(Entry(crosshead, open_depth := entry.depth))
        elif entry.depth == open_depth and not _is_section(entry.marker):
            open_depth = None
        depth = entry.depth + (open_depth is not None)
        if depth < MAX_DEPTH:
            entries.append(Entry(entry.marker, depth))
        previous = entry.marker
    return entries


def _is_section(marker: Marker) -> bool:
    return marker.style in (BARE_STYLE, "section") and marker.position == Position.LINE


def _above(text: str, section: Marker, previous: Marker | None) -> Marker | None:
    if not _is_section(section):
        return None
    start = max(previous.start if previous else 0, section.start - _REACH)
    above, _, line = text[start : section.start].rstrip().rpartition("\n")
    words, above = line.strip(), above.rstrip()
    if not (words[:1].isupper() and is_label(words, _MAX_WIDTH)) or is_chinese(words) or "\t" in words:
        return None
    # Under a part's name, only a change from capitals shows that the name does not go on.
    ends_name = above.rpartition("\n")[2].isupper() and not words.isupper()
    follows_words = start + len(above) > (previous.end if previous else 0)
    is_first_line = not above and not start and previous is None
    if not is_first_line and not (follows_words and (ends_name or above.endswith("."))):
        return None
    position = text.rindex(words, start, section.start)
    return Marker(position, position, UNNUMBERED, 0, Position.LINE)
