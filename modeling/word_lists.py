"""A project's terms and stop words, as people type them."""

import re

_BETWEEN = re.compile(r"[\n,，、;；\t]|(?<=[一-鿿]) +(?=[一-鿿])")


def words_in(written: str) -> list[str]:
    return [word for each in _BETWEEN.split(written) if (word := " ".join(each.split()))]
