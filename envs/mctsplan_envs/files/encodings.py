"""Bytes to text, for files that do not say how they were encoded."""

import codecs
import re
import unicodedata
from collections.abc import Callable
from itertools import pairwise

# UTF-32's little-endian mark begins with UTF-16's, so it is tried first.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_SAMPLE_BYTES, _SAMPLE_WORDS = 4096, 500
_FOREIGN_WORD = re.compile(r"[A-Za-z]{0,3}[^\x00-\x7f][^\x00-\x40\x5b-\x60\x7b-\x7f]*")
_PUNCTUATION = "\xa0€£°²³×±µ§©®™·–—…‘’“”„«»ºª№\u3000、。（）・"
_BETWEEN_LETTERS = "\xa0’–—·\u3000、（）・"


def decode(data: bytes) -> str:
    """The text of a file, in Unicode or in the code page that reads most like words. It never fails."""
    if wide := _wide_encoding(data):
        text = data.decode(wide, errors="replace")
    else:
        text = _decode_narrow(data.removeprefix(codecs.BOM_UTF8))
    return text.lstrip("\ufeff").removesuffix("\x1a")  # DOS ends a file with Ctrl-Z


def _wide_encoding(data: bytes) -> str | None:
    for mark, encoding in _MARKS.items():
        if data.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows in the zero byte of every digit and separator.
    sample = data[:_SAMPLE_BYTES]
    even, odd = sample[::2].count(0), sample[1::2].count(0)
    if max(even, odd) > len(sample) / 8 and max(even, odd) > 8 * min(even, odd):
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def _decode_narrow(data: bytes) -> str:
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError:
        lenient = data.decode("utf-8", errors="replace")
    damaged = lenient.count("\ufffd")
    foreign = len(lenient) - len(lenient.encode("ascii", errors="ignore"))
    if foreign > 4 * damaged:
        return lenient
    sample = b"\n".join([line for line in data.splitlines() if not line.isascii()][:_SAMPLE_WORDS])
    best = min(_CODE_PAGES, key=lambda page: _oddities(sample[: 16 * _SAMPLE_BYTES], page))
    return data.decode(best, errors="replace")


def _oddities(sample: bytes, page: str) -> int:
    """How much of the sample, read in this code page, is unlike any word."""
    words = _FOREIGN_WORD.findall(sample.decode(page, errors="replace"))
    return sum(_odd_signs(word) + _odd_case(word) + _CODE_PAGES[page](word) for word in words)


def _odd_signs(word: str) -> int:
    def usual(at: int) -> str:
        return _PUNCTUATION if at in (0, len(word) - 1) else _BETWEEN_LETTERS

    return 2 * sum(not sign.isalpha() and sign not in usual(at) for at, sign in enumerate(word))


def _odd_case(word: str) -> int:
    return sum(a.islower() and b.isupper() and not (a + b).isascii() for a, b in pairwise(word))


def _odd_latin(word: str) -> int:
    """Accented letters seldom come three in a row, and these few letters hardly ever."""
    crowded = len(re.findall(r"(?=[^\x00-\x7f]{3})", word))
    return crowded + sum(sign in "ƒˆˇŸÿ" for sign in word)


def _odd_cyrillic(word: str) -> int:
    mixed = sum(a.isascii() != b.isascii() for a, b in pairwise(word))
    return 2 * mixed + sum(sign in "ЂЃЅЉЊЋЌЏђѓѕљњћќџ" for sign in word)


def _odd_outside(encoding: str, first: int, last: int, scripts: tuple[str, ...]) -> Callable[[str], int]:
    """East Asian standards put their everyday characters between two lead bytes."""

    def everyday(sign: str) -> bool:
        code = sign.encode(encoding, errors="replace")
        listed = len(code) == 2 and first <= code[0] <= last
        return listed or unicodedata.name(sign, "").startswith(scripts)

    def oddities(word: str) -> int:
        mixed = sum(a.isascii() != b.isascii() for a, b in pairwise(word))
        return mixed + 2 * sum(sign.isalpha() and not sign.isascii() and not everyday(sign) for sign in word)

    return oddities


# The earlier page wins a tie.
_CODE_PAGES: dict[str, Callable[[str], int]] = {
    "cp1252": _odd_latin,
    "cp1250": _odd_latin,
    "cp1251": _odd_cyrillic,
    "mac_roman": _odd_latin,
    "cp850": _odd_latin,
    "cp932": _odd_outside("cp932", 0x88, 0x98, ("HIRAGANA", "KATAKANA")),
    "cp949": _odd_outside("euc_kr", 0xB0, 0xC8, ()),
    "gbk": _odd_outside("gb2312", 0xB0, 0xD7, ()),
}
