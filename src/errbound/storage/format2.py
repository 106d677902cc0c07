"""Format 2, frozen. Its files are rewritten as format 3, whose checks they must then pass.

The words that are matched here are those that the files hold, and so can never change.
"""

import re
from typing import Any

import msgspec

from errbound.text import quoted

# Any other warning may quote a cell.
_FREE_OF_CELLS = re.compile(
    r"Left out [\d,]+ rows? with no label|The label of |The bound is |This model |The error over pooled |Over pooled "
    r"|The share of |The model's error drifts |This file is in format 1"
)
# These said that the guarantee was void, in a warning alone.
_VOID_IN_WORDS = {
    r"In this Pipeline, .* was fitted on the rows that judge": "a step in front of it was fitted on its rows",
    r"In column .* were taken as different\. If they are the same": "one group was written in two ways",
}


def as_format_3(document: dict[str, Any]) -> dict[str, Any]:
    """The same model and guarantee, as format 3 would hold them. Raises ValidationError."""
    certificate, schema = (msgspec.convert(document.get(key), dict[str, Any]) for key in ("certificate", "schema"))
    warnings, causes = (
        msgspec.convert(each, list[str]) for each in (document.get("warnings"), certificate.get("void_if", []))
    )
    causes += [cause for words, cause in _VOID_IN_WORDS.items() if any(re.match(words, each) for each in warnings)]

    profiles = msgspec.convert(document.get("profile", {}), dict[str, dict[str, Any]])

    def converted(column: dict[str, Any]) -> dict[str, Any]:
        """A cell is read in the new way only if the table had none like it, so that its counts stand."""
        name, profile = str(column.get("name")), profiles.get(str(column.get("name")), {})
        had_some = re.compile(rf"Column {re.escape(quoted(name))} holds .* counted as missing")
        has_scale = column.get("kind") != "category" or bool(column.get("is_ordered"))
        n_unknown = msgspec.convert(profile.get("counts", []), list[int])[-1:]
        knew_all = n_unknown == [0] and profile.get("n_counted") == certificate.get("n_rows")
        return {
            **column,
            "refuses_unreadable": has_scale and not any(map(had_some.match, warnings)),
            "keeps_zeros": column.get("kind") == "category" and not knew_all,
        }

    features = msgspec.convert(schema.get("features"), list[dict[str, Any]])
    void_if = [f"It was saved with signs that {cause}. Fit it again, to be told how to mend that." for cause in causes]
    return {
        **document,
        "certificate": {**certificate, "void_if": void_if},
        "schema": {**schema, "features": list(map(converted, features))},
        "warnings": [each for each in warnings if _FREE_OF_CELLS.match(each)],
        "notes": [each for each in warnings if not _FREE_OF_CELLS.match(each)],
    }
