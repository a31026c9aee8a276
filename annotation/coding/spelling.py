"""The ways to type a label's name: its words, and the pinyin of its Chinese characters.

pypinyin needs its phrases to tell 银行 from 行政. They take 57 MB that Python never gives back, so it runs in
a process of its own, which is this file.
"""

import json
import re
import subprocess
import sys
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

_CHINESE = re.compile(r"[㐀-鿿]+")
_WORD = re.compile(rf"{_CHINESE.pattern}|[^\W_㐀-鿿]+")


def spellings(names: Iterable[str]) -> dict[str, list[list[str]]]:
    """For each name its words, each with the ways to write it. A Chinese character is a word."""
    words = {name: _WORD.findall(unicodedata.normalize("NFKC", name).lower()) for name in names}
    phrases = frozenset(word for each in words.values() for word in each if _CHINESE.match(word))
    pinyin = _pinyin(phrases) if phrases else {}
    return {
        name: [ways for word in each for ways in pinyin.get(word, [[word]])] for name, each in words.items()
    }


@lru_cache(maxsize=16)
def _pinyin(phrases: frozenset[str]) -> dict[str, list[list[str]]]:
    # -P, or this folder's queue.py would hide the standard library's.
    command = [sys.executable, "-P", __file__]
    return dict(json.loads(subprocess.check_output(command, input=json.dumps(list(phrases)), text=True)))


if __name__ == "__main__":
    from pypinyin import Style, pinyin

    def ways(phrase: str) -> list[list[str]]:
        readings = pinyin(phrase, Style.NORMAL, heteronym=True, errors=list)  # type: ignore[arg-type]
        return [[character, *each] for character, each in zip(phrase, readings, strict=True)]

    json.dump({phrase: ways(phrase) for phrase in json.load(sys.stdin)}, sys.stdout)
