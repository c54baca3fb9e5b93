"""Finds the numbers of payment cards, and US social security numbers, by the form of their digits."""

import re

from engram_core.redaction.regexes import Span, compiled, line_before, matches

_CARD = (
    r"(?a)[2-6](?<![\w.+/#-].)\d{3}"  # it is no part of a name, a path or a longer number
    r"(?:(?P<gap>[ .-])\d{4}(?P=gap)\d{4}(?P=gap)(?:\d{4}(?:(?P=gap)\d{3}\b(?![/.-]\d))?|\d{3})"  # in fours
    r"|[ -]\d{6}[ -]\d{4,5}"  # as American Express and Diners Club print it
    r"|\d{9,15})"
    r"(?!\w|[./-]\d{3})"
)
_ISSUED = (
    r"(?:4\d|5[1-5]|2[2-7]|35|6[0245])\d{14}"  # Visa, Mastercard, Mir, JCB, Discover, UnionPay and RuPay
    r"|3[47]\d{13}|3[068]\d{12}"  # American Express and Diners Club
)
_NAMES_A_CARD = (
    r"(?i)card(?!inal)|(?<![a-z])(?:visa|amex|cc|pan|cv[vc]2?|exp(?:iry|ires)?|maestro|debit|carta)(?![a-z])"
    r"|karte|kaart|carte|tarjeta|cartão|карт|卡|カード|카드"
)
_ENDS_IN_ANOTHER_LABEL = (
    r"(?:.*[a-z]I[Dd]|(?i:(?:.*[\W_])?(?:id|order|trace|span|seed|hash|serial|tracking|invoice|imei|inode"
    r"|time\w*|ts|size|bytes|offset)s?(?: number| no)?))\W{0,4}"
)
_SOCIAL_SECURITY_NUMBER = r"\b(?i:ssn)\b[^\d\n]{1,20}(\d{3}[ -]\d\d[ -]\d{4})\b"
_ROUND_NUMBERS = r"(?:[1-9]\d00\W?)+"
_EXPIRY = r"\W{1,3}(?:0[1-9]|1[0-2])/(?:20)?\d\d\b"
_REACH = 50  # characters on each side in which a card may be named
_LONGEST_USUAL_NUMBER = 16

# Turns each digit into 0 and each gap into a space, so that a plain search finds the form of a number.
_OUTLINE = bytes.maketrans(b"123456789.-", b"000000000  ")
_IN_EVERY_NUMBER = (b"0000 0000 0000", b"000000 0000", b"0000000000000", b"000 00 0000")


def find_long_numbers(text: str) -> list[Span]:
    """Returns where the numbers are. Few texts have enough digits in a row, which is quick to rule out."""
    outline = text.encode("ascii", "replace").translate(_OUTLINE)
    if outline.find(b"0000") < 0 or max(map(outline.find, _IN_EVERY_NUMBER)) < 0:
        return []
    cards = [number.span() for number in compiled(_CARD).finditer(text) if _is_card(number)]
    return cards + [number.span(1) for number in compiled(_SOCIAL_SECURITY_NUMBER).finditer(text)]


def _is_card(number: re.Match[str]) -> bool:
    """One number in ten has a right check digit by chance, and a card's number may be mistyped."""
    text = number.string
    before = line_before(text, number.start(), _REACH)
    if matches(_ENDS_IN_ANOTHER_LABEL, before):
        return False
    after = text[number.end() : number.end() + _REACH].partition("\n")[0]
    if compiled(_NAMES_A_CARD).search(f"{before} {after}") or compiled(_EXPIRY).match(after):
        return True

    if matches(_ROUND_NUMBERS, number[0]):
        return False
    digits = "".join(filter(str.isdecimal, number[0]))
    if number["gap"]:
        digits = digits[:_LONGEST_USUAL_NUMBER]  # a fifth group may be the security code
    return matches(_ISSUED, digits) and _has_its_check_digit(digits)


def _has_its_check_digit(digits: str) -> bool:
    """Applies Luhn's formula."""
    total = 0
    for place, digit in enumerate(reversed(digits)):
        value = int(digit) * 2 if place % 2 else int(digit)
        total += value // 10 + value % 10
    return total % 10 == 0
