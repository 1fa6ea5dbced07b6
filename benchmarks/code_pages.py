"""How often each library decodes a short table of names rightly. It needs the packages that it imports.

python benchmarks/code_pages.py [--tables 10]
"""

import argparse
import random
from collections import Counter
from contextlib import suppress

import cchardet
import chardet
import chardetng_py
import charset_normalizer
from faker import Faker

from mctsplan_envs.files.text import CANDIDATES, likeliest_encoding

WINDOWS = {
    "cp1252": "de_DE fr_FR es_ES pt_BR sv_SE da_DK fi_FI",
    "cp1250": "cs_CZ pl_PL hu_HU hr_HR ro_RO sk_SK",
    "cp1251": "ru_RU uk_UA",
    "cp1253": "el_GR",
    "cp1254": "tr_TR",
    "cp1255": "he_IL",
    "cp1256": "ar_AA",
    "cp1257": "lt_LT lv_LV",
    "cp874": "th_TH",
    "cp932": "ja_JP",
    "cp949": "ko_KR",
    "gbk": "zh_CN",
    "cp950": "zh_TW",
}
OLDER = {"mac_roman": "de_DE fr_FR", "cp850": "de_DE fr_FR", "cp866": "ru_RU", "iso8859_2": "cs_CZ pl_PL"}
UNICODE = {"utf-8": "de_DE cs_CZ ru_RU ja_JP", "utf-16": "de_DE ja_JP", "utf-16-le": "de_DE ru_RU"}
GROUPS = {"Windows": WINDOWS, "Mac, DOS and ISO": OLDER, "Unicode": UNICODE}

LIBRARIES = {
    "chardet, as mctsplan calls it": likeliest_encoding,
    "chardet, unweighted": lambda data: chardet.detect(data, include_encodings=CANDIDATES)["encoding"],
    "chardet": lambda data: chardet.detect(data)["encoding"],
    "chardetng-py": lambda data: chardetng_py.detect(data, allow_utf8=True),
    "cchardet": lambda data: cchardet.detect(data)["encoding"],
    "charset-normalizer": lambda data: charset_normalizer.detect(data)["encoding"],
}


def tables(pages, count):
    """Pairs of a text that is not ASCII and its bytes, with 3, 10 or 30 rows."""
    rng = random.Random(0)
    for page, locales in pages.items():
        for locale in locales.split():
            fake = Faker(locale)
            fake.seed_instance(0)
            for rows in (3, 10, 30) * count:
                names = [rng.choice([fake.name, fake.city, fake.street_name])() for _ in range(rows)]
                lines = [f"{name};{rng.randrange(99)};{rng.randrange(99)}" for name in names]
                text = "\r\n".join(["name;x;y", *lines, ""])
                with suppress(UnicodeError):
                    if not text.isascii():
                        yield text, text.encode(page)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=10, help="of each size, for each language")
    count = parser.parse_args().tables
    for group, pages in GROUPS.items():
        cases, right = list(tables(pages, count)), Counter()
        for name, detect in LIBRARIES.items():
            for text, data in cases:
                with suppress(UnicodeError, LookupError, TypeError):
                    right[name] += data.decode(detect(data)).lstrip("\ufeff") == text
            print(f"| {group} | {name} | {right[name]} of {len(cases)} |", flush=True)


if __name__ == "__main__":
    main()
