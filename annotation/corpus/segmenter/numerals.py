"""The values of Arabic, Chinese, Roman and spelt-out numerals."""

from itertools import pairwise

CHINESE_NUMERALS = "零〇一二三四五六七八九十百千"
ENGLISH_NUMERALS = (
    *("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"),
    *("thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen", "twenty"),
)

_CHINESE_DIGITS = {"〇": 0} | {digit: value for value, digit in enumerate("零一二三四五六七八九")}
_CHINESE_POWERS = {"十": 10, "百": 100, "千": 1000}
_ROMAN_DIGITS = {"i": 1, "v": 5, "x": 10, "l": 50, "c": 100}


def numeral_value(numeral: str) -> int:
    """The value of a numeral; a letter that is no Roman digit counts by its place in the alphabet."""
    numeral = numeral.lower()
    if numeral.isdecimal():
        return int(numeral)
    if numeral[0] in CHINESE_NUMERALS:
        return _chinese_value(numeral)
    if numeral in ENGLISH_NUMERALS:
        return ENGLISH_NUMERALS.index(numeral) + 1
    return _roman_value(numeral) if is_roman(numeral) else letter_value(numeral)


def is_roman(numeral: str) -> bool:
    return all(letter in _ROMAN_DIGITS for letter in numeral.lower())


def letter_value(letter: str) -> int:
    return ord(letter.lower()[0]) - ord("a") + 1


def _chinese_value(numeral: str) -> int:
    total = digits = 0
    for character in numeral:
        if character in _CHINESE_POWERS:
            total += (digits or 1) * _CHINESE_POWERS[character]
            digits = 0
        else:
            digits = digits * 10 + _CHINESE_DIGITS[character]
    return total + digits


def _roman_value(numeral: str) -> int:
    digits = [_ROMAN_DIGITS[letter] for letter in numeral]
    return sum(-digit if digit < following else digit for digit, following in pairwise([*digits, 0]))
