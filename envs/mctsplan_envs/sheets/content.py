"""Whether the cells of a column that was not read could change the problem.

The cells decide. The header matters only for plain numbers, which it may explain as postcodes or prices.
"""

import re
from collections.abc import Sequence
from statistics import mode

from mctsplan_envs.sheets.grid import Number, Uncalculated, is_count, is_nothing
from mctsplan_envs.sheets.headers import (
    SECONDS,
    STOPS,
    UNITS,
    as_unit,
    is_money,
    plain,
    split_header,
    words_of,
)
from mctsplan_envs.sheets.numbers import is_number
from mctsplan_envs.sheets.times import dates_in_digits

SAMPLE = 1000
"""How many of a column's filled cells are judged."""

# Patterns for cells, which are first stripped of case and accents.
_YES_OR_NO = re.compile(
    r"y|j|n|x|yes|no|true|false|ja|nein|wahr|falsch|oui|non|vrai|faux|si|verdadero|vero|verdadeiro|falso|sim|nao|"
    r"nee|waar|onwaar|nej|nei|kylla|ei|ano|ne|tak|nie|prawda|pravda|nepravda|fałsz|igen|nem|da|nu|evet|hayır|"
    r"да|нет|так|ні|истина|ложь|ναι|οχι|是|否|はい|いいえ|[✓✔✗✘☑☐☒✅❌○×]\W?"
)
_STATUS = re.compile(
    r"(already )?(done|completed?|finished|closed|shipped|delivered|running|started)|in.?(progress|process)|"
    r"wip|frozen|fixed|locked|(on.)?hold|blocked|cancell?ed|void|scrapped|postponed|skip|inactive|optional|"
    r"down|broken|unavailable|out of (order|service)|pick.?up|collect(ion)?|return|backhaul|night( shift)?|"
    r"erledigt|fertig|abgeschlossen|in arbeit|geliefert|storniert|gesperrt|defekt|abholung|"
    r"(termine|annule|bloque)e?|en cours|enlevement|ramasse|recogida|ritiro|ophalen|odbior|"
    r"(termin|cancel|complet|finaliz|entreg|bloque)ad[oa]|concluid[oa]|(complet|annull|termin)at[oa]|"
    r"gereed|afgerond|geannuleerd|(gotow|zakonczon|anulowan|wstrzyman)[eoay]|hotovo|(dokoncen|zrusen)[oa]|"
    r"(готов|выполнен|отменен|завершен)[оа]?|tamamlandı|iptal|完了|已完成|已?取消"
)
_YET_TO_DO = re.compile(
    r"open|new|planned|pending|released|rel|confirmed|active|ok|to.?do|not started|"
    r"offen|neu|geplant|frei(gegeben)?|ouvert|planifie|a faire|abierto|pendiente|aperto|nowe"
)
_MONTH = r"(jan|feb|mar|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]*\.?"
_DATE = re.compile(
    rf"(?<![\w./-])(\d{{4}}([-/.])\d\d?\2\d\d?|\d\d?([-/.]) ?\d\d?\3 ?(\d\d|19\d\d|20\d\d))(?![\d./-])|"
    rf"\b\d\d?(st|nd|rd|th)?[-. ]*{_MONTH}([-, ]+\d+|$)|\b{_MONTH} \d\d?\b|^\d{{4}}-w\d|\d[年月]\d"
)
_CLOCK = re.compile(r"\d:\d\d|\dh\d\d\b|\b\d\d?(\.\d\d)? ?([ap]\.?m|uhr)\b")
_PERIOD = re.compile(
    r"(?!\d{3}-\d{4}$|\d{2,4}-\d{3}$)\d{1,4}([.,]\d\d)? ?(-|–|to) ?\d{1,4}([.,]\d\d)? ?h?|\d\d?\.\d\d?\.|"
    r"(before|after|by|from|until|cw|kw|wk|week|day) ?\d+|[ap]m|today|tomorrow|noon|"
    r"(((mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun|week)(day)?|morning|afternoon|evening|weekend|"
    r"(mon|diens|donners|frei|sams|sonn)tag|mittwoch|(vor|nach)?mittag|morgens|abend|"
    r"(lun|mar|mercre|jeu|vendre|same)di|(apres.)?midi|matin|lunes|martes|miercoles|jueves|viernes|manana|tarde|"
    r"only|not|and|to|nur|und)s?(\W+|$))+"
)
_DEMANDS = set(STOPS["demand"].replace("|", "").split())
_MEASURES = {
    *UNITS,
    *_DEMANDS,
    *(word.removesuffix("s") for word in _DEMANDS),
    "x",
    "%",
    "pc",
    "ea",
    "pieces",
}
_AMOUNT = re.compile(r"([~<>≤≥x×] ?)?\d[\d.,]* ?(m3|[^\W\d]+|%)?(?:[ /.\d].{0,12})?")
_NUMBERS = re.compile(r"[\d.,]+( ?[,;/|+x× ] ?[\d.,]+)+")
_PHONE = re.compile(r"(?=(\D*\d){7})([+(]|0\d|\d+[ .-]\d+[ .-]\d{3})[\d ()./-]*")

# Patterns for headers.
_NAMES_A_STATUS = re.compile(r"\w*status|statut|etat|stav|stan|durum|статус|состояние|状态|状態")
_NAMES_A_THING = re.compile(
    r"ids?|no|nr|num|#|code|key|ref|reference|index|row|line|sku|ean|gtin|upc|serial|rev|revision|version|"
    r"account|invoice|po|drawing|customer|client|kunde|part|product|article|artikel|material|name|address|"
    r"street|house|floor|room|zone|district|region|state|country|county|province|plant|werk|grade|"
    r"operator|driver|employee|zip|plz|cp|postal|postleitzahl|"
    r"tel|fax|mobile|contact|.*(number|nummer|phone|telefon|postcode|zipcode|barcode)|\w+(en|s|el)nr"
)
_NAMES_AN_AMOUNT = re.compile(
    r"\b(qty|quantity|count|pieces|pcs|units|pallets|boxes|weight|volume|size|times?|date|start|end|"
    r"(no|nr|num|number) of|sequence|seq|priority|shift|week|day)\b|^(no|nr|num|#) \w"
)


def content_of(header: str, cells: Sequence[str]) -> str | None:
    """What the cells hold, as a message says it; None for text, identifiers and money."""
    filled = [cell for cell in cells if not is_nothing(cell)][:SAMPLE]
    texts = [plain(cell) for cell in filled]
    if not filled:
        return None
    if any(map(_STATUS.fullmatch, texts)) or (
        any(map(_NAMES_A_STATUS.fullmatch, words_of(header))) and not all(map(_YET_TO_DO.fullmatch, texts))
    ):
        return "statuses"
    answers = sum(bool(_YES_OR_NO.fullmatch(text)) for text in texts)
    if answers >= 0.8 * len(texts) and not re.search("country|state|province", plain(header)):  # NO, NE
        return "yes or no"
    letters = max(map(len, texts)) == 1 and not re.search("unit|uom", plain(header))  # such as S, M and L
    units = {SECONDS.get(unit or "", unit) for unit in map(as_unit, texts)}
    if not letters and len(units) > 1 and None not in units:
        return "units that differ from row to row"
    explained = explains_numbers(header) or _are_codes(header, filled)
    if not explained and dates_in_digits(filled):
        return "dates"
    kinds = [kind for cell, text in zip(filled, texts, strict=True) if (kind := _kind(cell, text, explained))]
    return mode(kinds) if 2 * len(kinds) >= len(filled) else None


def counts_rows(header: str, cells: Sequence[str]) -> bool:
    return is_count(cells) and len(cells) > 1 + bool(header) and not _names_an_amount(header)


def names_a_thing(header: str) -> bool:
    """Whether the header names an identifier, like "Customer no." or "ZIP" but unlike "No. of pallets"."""
    words = words_of(header)
    if words in (["number"], ["num"]):
        return False
    return bool(words and _NAMES_A_THING.fullmatch(words[-1])) and not _names_an_amount(header)


def explains_numbers(header: str) -> bool:
    return names_a_thing(header) or _is_price(header)


def _names_an_amount(header: str) -> bool:
    words = " ".join(words_of(header))
    return bool(split_header(header)[1] or _NAMES_AN_AMOUNT.search(words) or " per " in words)


def _is_price(header: str) -> bool:
    """Whether the header names a price, as "Cost per hour" does but "Sales qty" and "Charge (min)" do not."""
    return is_money(header) and (not _names_an_amount(header) or bool(re.search(r"\bper\b|/|[$€£]", header)))


def _kind(cell: str, text: str, explained: bool) -> str | None:
    prose = len(re.findall(r"[^\W\d]{3,}", text)) > 3
    if not prose and _DATE.search(text):
        return "dates"
    if not prose and _CLOCK.search(text):
        return "times"
    if explained or len(text) > 60 or (isinstance(cell, Number) and is_money(cell.unit)):
        return None
    if isinstance(cell, Uncalculated):
        return "formulas that were saved without their results"
    if _PERIOD.fullmatch(text):
        return "times"
    if _PHONE.fullmatch(text):
        return None
    amount = _AMOUNT.fullmatch(text)
    measured = amount and (amount[2] in _MEASURES or (amount[1] and not amount[2]))
    return "quantities" if measured or is_number(cell) or _NUMBERS.fullmatch(text) else None


def _are_codes(header: str, cells: list[str]) -> bool:
    """Whether the numbers look like identifiers: consecutive, or long, of one length and not all round."""
    if _names_an_amount(header) or not all(re.fullmatch(r"[0-9]{1,19}", cell) for cell in cells):
        return False
    if dates_in_digits(cells, loosely=True):
        return False
    numbers, lengths = sorted(set(map(int, cells))), set(map(len, cells))
    if len(numbers) > 2 and numbers[0] > 99 and numbers[-1] - numbers[0] == len(numbers) - 1:
        return True
    least = 4 if split_header(header)[0] in ("order", "batch", "lot", "item", "job") else 5
    return len(lengths) == 1 and min(lengths) >= least and any(number % 10 for number in numbers)
