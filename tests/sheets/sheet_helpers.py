"""Writing sheets, reading them, and taking a model's data out as plain values."""

import io

import openpyxl

from mctsplan_envs import JobShop, Routing
from mctsplan_envs.files.reading import read_bytes


def read(content, **options):
    """What the reader makes of text or bytes, as plain values."""
    return facts(model_of(content, **options))


def model_of(content, **options):
    data = content.encode() if isinstance(content, str) else content
    return read_bytes("plan.xlsx" if data.startswith(b"PK") else "plan.csv", data, options)


def assumed(content, **options):
    return "; ".join(model_of(content, **options).assumed)


def beside(text, *cells):
    """The table with further cells at the end of each line."""
    return "".join(f"{line},{cell}\n" for line, cell in zip(text.splitlines(), cells, strict=True))


def facts(model):
    if isinstance(model, JobShop):
        shop = model.instance
        return {"jobs": shop.jobs, "order": shop.job_names} | _take(shop, "objective release due weights")
    if isinstance(model, Routing):
        fleet = _take(model.instance, "depot demands capacity windows service vehicles speed clock")
        return _take(model.instance.places, "names points distances metric") | fleet
    return _take(model.places, "names points distances metric")


def _take(holder, names):
    values = {name: getattr(holder, name) for name in names.split()}
    return {name: value.tolist() if hasattr(value, "tolist") else value for name, value in values.items()}


def workbook(*, edit=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    if edit:
        edit(book.worksheets[0])
    stream = io.BytesIO()
    book.save(stream)
    return stream.getvalue()
