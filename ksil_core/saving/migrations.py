"""Bring a file of an earlier version up to the present one. It labels every row as it did."""

from typing import Any

from ksil_core.saving import checked

Part = dict[str, Any]
OF_VERSION_2: dict[str, Part] = {"ordinal": {"kind": "scale"}, "text": {"literal": True}}


def migrated(document: Part) -> Part:
    """Take a document through each later version."""
    for step in (_from_version_1, _from_version_2)[document["version"] - 1 :]:
        document = step(document)
    return document


def _from_version_1(document: Part) -> Part:
    """Version 1 took words as spelled, knew no codes, weights or splits, and filled any row."""
    part = checked.field(document, "preparation", dict)
    added = {"literal": True, "gaps": [], "codes": [], "pooled": False, "weight": 1}
    columns = [
        {**each, **added, "levels": each.get("categories")}
        for each in checked.items(part, "columns", dict)
    ]
    preparation = {**part, "columns": columns, "most_gaps": 1}
    return {**document, "preparation": preparation, "splits": [], "summaries": None}


def _from_version_2(document: Part) -> Part:
    """Version 2 kept missing words and numbers apart, and cut texts into words in another way."""

    def planned(column: Part) -> Part:
        missing = [*checked.items(column, "gaps", str)]
        missing += checked.numbers(column, "codes") if "codes" in column else ()
        added = {"missing": missing, "write_ins": False, "order": [], "group": None, "label": None}
        return column | added | OF_VERSION_2.get(checked.field(column, "kind", str), {})

    part = checked.field(document, "preparation", dict)
    columns = list(map(planned, checked.items(part, "columns", dict)))
    return {**document, "preparation": {**part, "columns": columns, "relative": []}}
