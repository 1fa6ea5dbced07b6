"""What a column's header says: its role, and its unit."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

SECONDS: dict[str, float] = {
    **dict.fromkeys(("ms", "msec", "milliseconds"), 0.001),
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds", "sek", "mm:ss"), 1),
    **dict.fromkeys(("min", "mins", "minute", "minutes", "minuten", "minutos"), 60),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours", "std", "stunden", "heures", "horas"), 3600),
    **dict.fromkeys(("d", "day", "days", "tage"), 86_400),
    **dict.fromkeys(("week", "weeks"), 604_800),
}
KILOMETRES = {"km": 1.0, "m": 0.001, "metres": 0.001, "meters": 0.001, "mi": 1.609344, "miles": 1.609344}
KILOMETRES_PER_HOUR = {
    **dict.fromkeys(("km/h", "km/hr", "kmh", "kmph", "kph"), 1.0),
    "mph": 1.609344,
    "m/s": 3.6,
}
KILOGRAMS = {"g": 0.001, "kg": 1.0, "t": 1000.0, "tonnes": 1000.0, "lb": 0.45359237, "lbs": 0.45359237}
UNITS = {*SECONDS, *KILOMETRES, *KILOMETRES_PER_HOUR, *KILOGRAMS}
UNITS |= {"deg", "degrees", "°", "hh:mm", "units", "pcs", "pallets", "l", "m3"}

_MONEY = re.compile(
    r"[$€£¥₹]|\b(eur|usd|gbp|chf|pln|czk|price|costs?|revenue|sales|profit|margin|fee|charge|wage|"
    r"(order|invoice|goods|net|gross|total) value|^value$|(invoice|line) (total|amount)|"
    r"amount due|cod|vat|tax|preis|kosten|wert|betrag|prix|cout|precio|importe)\b"
)
_BRACKETS = re.compile(r"[(\[]([^)\]]*)[)\]]")
_MINUTES_AND_SECONDS = re.compile(r"(mm?|mins?):(ss?|secs?)")
_LAST_WORD = re.compile(r"(.+?)(?:[\s_]+in)?[\s_/,-]+(km/h|m/s|[^\s_/,-]+)")

Vocabulary = dict[str, str]
"""For each role, its headers without spaces, the best first. Those after a bar could mean something else."""


def _joined(firsts: str, seconds: str) -> str:
    return " ".join(first + second for first in firsts.split() for second in seconds.split())


def _window_end(extreme: str, bound: str, verbs: str, sides: str, doubtful: str) -> str:
    """The headers of one end of a window, such as latest_delivery, closes_at and tw_end."""
    events = "time start arrival arrivaltime delivery deliverytime pickup visit service"
    windows = "tw window timewindow deliverywindow slot timeslot"
    either = f"{extreme} {verbs} {sides}"
    return (
        f"{extreme} {_joined(extreme, events)} {verbs} {_joined(verbs, 'time at')} "
        f"{_joined(windows, f'{either} {bound}')} "
        f"{_joined(windows, _joined(either, 'time'))} {_joined('open opening deliver', sides)} "
        f"| {sides} {_joined(sides, 'time')} {_joined('time delivery available visit', sides)} {doubtful}"
    )


SHOP: Vocabulary = {
    "job": "job jobid jobname jobno jobnumber jobnr workorder workorderid auftrag auftragsnr auftragsnummer "
    "fertigungsauftrag trabajo | order orderid "
    "orderno ordernumber commande ordre of pedido orden "
    + _joined("part product item component article", "no number id name")
    + " part product item component article artikel teil batch lot project task",
    "machine": "machine machineid machinename machineno machinenumber machinenr maschine maquina macchina "
    "workcenter workcentre workstation arbeitsplatz postedecharge postedetravail centrodetrabajo "
    "| resource station equipment poste",
    "duration": "duration processingtime processtime proctime operationtime optime runtime dauer duree "
    "duracion durata duracao bearbeitungszeit dur | time processing hours minutes seconds days min mins hrs "
    "zeit temps tiempo run",
    "operation": "operation operationid operationno operationnumber operationindex opno step stepno "
    "stepnumber opseq arbeitsgang vorgang operacion | op opid sequence seq seqno",
    "release": "release releasedate releasetime earlieststart freigabe | ready readytime arrival "
    "arrivaltime available availablefrom",
    "due": "due duedate duetime dueby deadline liefertermin",
    "weight": "weight jobweight tardinessweight priorityweight",
}
STOPS: Vocabulary = {
    "name": "name stop stopname id stopid node nodeid customer customername customerid customerno custno "
    "client location locationname locationid place site city town store label point kunde ort nom nombre no "
    "nr address",
    "x": "x xcoord xcoordinate coordx xpos posx easting",
    "y": "y ycoord ycoordinate coordy ypos posy northing",
    "latitude": "latitude lat breitengrad breite latitud latitudine",
    "longitude": "longitude lon lng long langengrad lange longitud longitudine",
    "demand": "demand demands bedarf demande demanda | quantity qty load amount weight volume pallets "
    "parcels boxes units kg menge crates cases cartons packages items bags",
    "earliest": _window_end(
        "earliest",
        "min",
        "ready open opens opening notbefore",
        "start begin from early after",
        "release releasetime von",
    ),
    "latest": _window_end(
        "latest",
        "max",
        "due duedate dueby deadline close closes closing notafter",
        "end finish to until till late before by",
        "bis",
    ),
    "window": "window timewindow deliverywindow tw openinghours timeslot zeitfenster",
    "service": "service servicetime serviceduration stoptime unloadtime unloadingtime dwelltime servicezeit "
    "visitduration stopduration timeonsite | duration unload unloading",
    "capacity": "capacity vehiclecapacity truckcapacity vancapacity kapazitat capacite capacidad",
    "vehicles": "vehicles numberofvehicles numvehicles vehiclecount maxvehicles fleet fleetsize trucks vans",
    "speed": "speed averagespeed avgspeed vehiclespeed",
    "depot": "depot isdepot type kind role",
}


class Meaning(NamedTuple):
    """The role that a header stands for, and whether it could also mean something else."""

    role: str
    rank: int
    """Lower is a better match, and 0 is the role's own name."""
    certain: bool


def _index(vocabulary: Vocabulary) -> Iterator[tuple[str, Meaning]]:
    for role, headers in vocabulary.items():
        certain = headers.partition("|")[0].split()
        for rank, header in enumerate(headers.replace("|", " ").split()):
            yield header, Meaning(role, rank, header in certain)


ROLES = {"shop": list(SHOP), "stops": list(STOPS)}
MEANINGS = {"shop": dict(_index(SHOP)), "stops": dict(_index(STOPS))}


def plain(text: str) -> str:
    """Without case and accents."""
    if text.isascii():
        return text.lower()
    return "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c)).casefold()


def alphanumeric(text: str) -> str:
    """Letters and digits only."""
    return re.sub(r"[\W_]", "", plain(text))


def words_of(header: str) -> list[str]:
    """The header's words outside brackets. CustomerID counts as two words."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", _BRACKETS.sub(" ", header))
    return re.findall(r"[^\W\d_]+|#", plain(spaced))


def is_money(header: str) -> bool:
    return bool(_MONEY.search(plain(re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", header))))


def names_role(header: str, role: str | None) -> bool:
    return any((known := meaning(kind, header)) and known.role == role for kind in MEANINGS)


def is_remark(header: str) -> bool:
    return bool(re.search(r"note|comment|remark|descr|extra|info|bemerk", plain(header)))


def as_unit(text: str) -> str | None:
    unit = plain(text).strip("()[]. ").removeprefix("in ")
    if _MINUTES_AND_SECONDS.fullmatch(unit):
        return "mm:ss"
    return unit if unit in UNITS else None


def split_header(header: str) -> tuple[str, str | None]:
    """The name and the unit: ("duration", "min") for Duration (min), duration_min or Duration in min."""
    text = plain(re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", header)).strip(" .:*")
    if bracketed := _BRACKETS.search(text):
        return alphanumeric(_BRACKETS.sub("", text)), as_unit(bracketed[1])
    whole = alphanumeric(text) in MEANINGS["stops"]  # "tw_min" and "opening hours" end in no unit
    if not whole and (last := _LAST_WORD.fullmatch(text)) and (unit := as_unit(last[2])):
        return alphanumeric(last[1]), unit
    return alphanumeric(text), as_unit(text)


def in_brackets(header: str) -> str | None:
    """The header's text in brackets, which may be a unit that is not known here."""
    bracketed = _BRACKETS.search(header)
    return plain(bracketed[1]).strip() if bracketed else None


def meaning(kind: str, header: str) -> Meaning | None:
    if len(header) > 80 or header[:1].isdigit() or is_money(header):
        return None
    return MEANINGS[kind].get(split_header(header)[0])
