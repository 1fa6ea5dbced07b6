"""Columns of people, tools or vehicles. Their cells are plain text, so only the header shows them."""

import re
from collections import defaultdict

from mctsplan_envs.sheets.columns import Column
from mctsplan_envs.sheets.grid import is_nothing, quoted
from mctsplan_envs.sheets.headers import plain, words_of
from mctsplan_envs.sheets.table import Table

_SHARED_IN_A_SHOP = (
    "operator|worker|employee|technician|machinist|setter|staff|crew|team|person|assignee|assigned|"
    "tool|tooling|fixture|jig|mou?ld|die|crane|"
    "mitarbeiter|werker|bediener|personal|werkzeug|vorrichtung|operateur|outil|outillage|moule|"
    "operario|operador|herramienta|molde|operatore|stampo|pracownik|narzedzie|obsluha|nastroj"
)
_ASSIGNED_TO_STOPS = (
    "van|vehicle|truck|lorry|driver|courier|technician|engineer|crew|assignee|assigned|plate|"
    "fahrer|fahrzeug|lkw|kennzeichen|chauffeur|vehicule|camion|livreur|conductor|vehiculo|repartidor|"
    "autista|veicolo|motorista|kierowca|pojazd|ridic|vozidlo"
)
_BEFORE = "assigned|required|preferred|main|machine|cutting|delivery|number|licen[cs]e"
_AFTER = "ids?|no|nr|number|nummer|name|code|type|size|class|typ|needed|required|to|reg"
_HEADERS = {
    kind: re.compile(rf"(({_BEFORE}) )?({names})s?( ?({_AFTER}))?")
    for kind, names in (("shop", _SHARED_IN_A_SHOP), ("stops", _ASSIGNED_TO_STOPS))
}


def names_a_resource(kind: str, header: str) -> bool:
    return bool(_HEADERS[kind].fullmatch(" ".join(words_of(header))))


def resource_in(table: Table, column: Column, kind: str) -> str | None:
    """What the column would demand of a plan, as a message says it."""
    if column.role or not names_a_resource(kind, column.header):
        return None
    cells = table.peek(column)
    rows = defaultdict(list)
    for row, cell in enumerate(cells):
        if not is_nothing(cell):
            rows[plain(cell)].append(row)
    if kind == "stops":
        one_for_all = len(rows) == 1 and sum(map(len, rows.values())) >= len(cells) - 1  # the depot apart
        return "assigns stops to vehicles or drivers" if rows and not one_for_all else None
    # A resource that stays with one machine, or with one job, is never needed twice at once.
    holders = [table.peek(table.needed(role)) for role in ("job", "machine")]
    for own in rows.values():
        if all(len({names[row] for row in own}) > 1 for names in holders):
            return f"gives {quoted(cells[own[0]])} to several jobs on several machines, which may run at once"
    return None
