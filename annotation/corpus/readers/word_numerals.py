"""How Word spells a list's counter in each of its number formats."""

from collections.abc import Callable
from functools import partial

from annotation.corpus.segmenter.numerals import ENGLISH_NUMERALS

_PLAIN = "零一二三四五六七八九"
_ROMAN = {1000: "M", 900: "CM", 500: "D", 400: "CD", 100: "C", 90: "XC", 50: "L", 40: "XL"}
_ROMAN |= {10: "X", 9: "IX", 5: "V", 4: "IV", 1: "I"}
_TENS = ["Twenty", "Thirty", "Forty", "Fifty", "Sixty", "Seventy", "Eighty", "Ninety"]


def _chinese(number: int, digits: str = _PLAIN, units: str = "十百千") -> str:
    spelt = ""
    for place, digit in zip(range(len(str(number)) - 1, -1, -1), map(int, str(number)), strict=True):
        if digit:
            spelt += digits[digit] + (units[place - 1] if place else "")
        elif not spelt.endswith(digits[0]):
            spelt += digits[0]
    return spelt.rstrip(digits[0]).removeprefix("一" if 10 <= number < 20 else "")


def _digitwise(number: int, digits: str = "〇一二三四五六七八九") -> str:
    return "".join(digits[int(digit)] for digit in str(number))


def _counting(number: int) -> str:
    return _chinese(number) if number < 100 else _digitwise(number)


def _roman(number: int) -> str:
    spelt = ""
    for worth, letters in _ROMAN.items():
        times, number = divmod(number, worth)
        spelt += letters * times
    return spelt


def _letters(number: int) -> str:
    rounds, place = divmod(number - 1, 26)
    return chr(ord("A") + place) * (rounds % 30 + 1)


def _ordinal(number: int) -> str:
    endings = {} if 11 <= number % 100 <= 13 else {1: "st", 2: "nd", 3: "rd"}
    return f"{number}{endings.get(number % 10, 'th')}"


def _words(number: int) -> str:
    if number < 20:
        return ENGLISH_NUMERALS[number - 1].title()
    tens, ones = divmod(number, 10)
    return _TENS[tens - 2] + (f"-{ENGLISH_NUMERALS[ones - 1]}" if ones else "") if tens < 10 else str(number)


def _series(signs: str) -> Callable[[int], str]:
    return lambda number: signs[number - 1] if number <= len(signs) else str(number)


def _run_from(first: str, length: int) -> Callable[[int], str]:
    return _series("".join(chr(ord(first) + step) for step in range(length)))


_FORMATS: dict[str, Callable[[int], str]] = {
    "chineseCounting": _counting,
    "taiwaneseCounting": _counting,
    "chineseCountingThousand": _chinese,
    "taiwaneseCountingThousand": _chinese,
    "japaneseCounting": _chinese,  # what Word's autoformat gives to a typed 一、 or 第一条
    "chineseLegalSimplified": partial(_chinese, digits="零壹贰叁肆伍陆柒捌玖", units="拾佰仟"),
    "ideographLegalTraditional": partial(_chinese, digits="零壹貳參肆伍陸柒捌玖", units="拾佰仟"),
    "ideographDigital": _digitwise,
    "taiwaneseDigital": _digitwise,
    "japaneseDigitalTenThousand": _digitwise,
    "koreanDigital2": _digitwise,
    "ideographTraditional": _series("甲乙丙丁戊己庚辛壬癸"),
    "ideographZodiac": _series("子丑寅卯辰巳午未申酉戌亥"),
    "ideographEnclosedCircle": lambda number: f"（{_chinese(number)}）",
    "decimalEnclosedCircle": _run_from("①", 20),
    "decimalEnclosedCircleChinese": _run_from("①", 20),
    "decimalEnclosedParen": _run_from("⑴", 20),
    "decimalEnclosedFullstop": _run_from("⒈", 20),
    "decimalFullWidth": partial(_digitwise, digits="０１２３４５６７８９"),
    "decimalFullWidth2": partial(_digitwise, digits="０１２３４５６７８９"),
    "decimalZero": "{:02}".format,
    "upperRoman": _roman,
    "lowerRoman": lambda number: _roman(number).lower(),
    "upperLetter": _letters,
    "lowerLetter": lambda number: _letters(number).lower(),
    "ordinal": _ordinal,
    "cardinalText": _words,
}


def spell(number: int, number_format: str) -> str:
    if number_format in ("none", "bullet"):
        return ""
    return _FORMATS.get(number_format, str)(number) if 0 < number < 10_000 else str(number)
