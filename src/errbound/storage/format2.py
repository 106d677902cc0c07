"""Format 2, frozen. Its files are rewritten as format 3, whose checks they must then pass.

The words that are matched here are those that the files hold, and so can never change.
"""

import re
from typing import Any

import msgspec

from errbound.claims.metrics import Requirement, parse_objective, parse_requirement
from errbound.support.text import quoted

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
# The assumptions were sentences, of which one went on to name the classes.
_ASSUMPTIONS = {
    "independent rows like the future ones": "independent-rows",
    "independent groups like the future ones": "independent-groups",
    "the rows of the judged period are independent and alike": "period-rows-alike",
    "the groups of the judged period are independent and alike": "period-groups-alike",
    "the rows of the judged period are independent": "period-rows",
    "the groups of the judged period are independent": "period-groups",
    "the future is like that period as a whole": "like-its-average",
    "the future is like that period": "like-the-period",
    "only rows that get a label count": "only-labelled",
    "no column or option was chosen by looking at these labels": "no-peeking",
    "no earlier step, such as scaling or PCA, was fitted on these rows, with or without their labels": "no-step-fitted",
    "this is your one run, not the best of several seeds or options": "one-run",
    "there are no classes but": "no-other-class",
    "each group lies within one subgroup, as all of these do": "one-subgroup-each",
    "only the subgroups that occur in these rows are of interest": "seen-subgroups",
    "a group with no decided row is left out of the average": "decided-groups",
}


def _assumption_id(sentence: str) -> str:
    if (found := _ASSUMPTIONS.get(re.sub(r"(?s)(?<=^there are no classes but) .*", "", sentence))) is None:
        raise ValueError("it states an assumption that errbound never made")
    return found


def _as_data(typed: Requirement) -> dict[str, Any]:
    return {"metric": typed.metric.name, "label": typed.label, "limit": typed.limit}


def _converted_split(split: dict[str, Any]) -> dict[str, Any]:
    """Name the source of the seed in `hash`, under a split by time too. Format 1 took the user's seed as it was."""
    hash_, seed = split.get("hash"), msgspec.convert(split.get("seed"), int)
    if (hash_ == "splitmix64/1") != (split.get("derived_seed") is None) or (hash_ == "latest-30/1") != bool(
        split.get("time")
    ):
        raise ValueError("its split is not of the kind that it names")
    hash_ = "values-splitmix64/1" if hash_ == "latest-30/1" else hash_
    return {**split, "hash": hash_, "derived_seed": split.get("derived_seed") or f"{seed:016x}"}


def as_format_3(document: dict[str, Any]) -> dict[str, Any]:
    """The same model and guarantee, as format 3 would hold them. Raises ValueError or ValidationError."""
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
    settings = msgspec.convert(document.get("settings"), dict[str, Any])
    asked = dict(msgspec.convert(settings.get("asked", {}), dict[str, Any]))
    asked["require"] = [
        _as_data(parse_requirement(each)) for each in msgspec.convert(asked.get("require", []), list[str])
    ]
    asked["objective"] = asked.get("objective") and _as_data(parse_objective(asked["objective"]))
    assumes = list(map(_assumption_id, msgspec.convert(certificate.get("assumes"), list[str])))
    if document.get("shortfall") is not None:
        raise ValueError("its model did not meet its requirements, and errbound saves no such model")
    return {
        **{key: value for key, value in document.items() if key != "shortfall"},
        "kind": "classifier",
        "split": _converted_split(msgspec.convert(document.get("split"), dict[str, Any])),
        "certificate": {**certificate, "void_if": void_if, "assumes": assumes},
        "settings": {**settings, "asked": asked},
        "schema": {**schema, "features": list(map(converted, features))},
        "warnings": [each for each in warnings if _FREE_OF_CELLS.match(each)],
        "notes": [each for each in warnings if not _FREE_OF_CELLS.match(each)],
    }
