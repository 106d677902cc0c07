"""Format 1, frozen. Its files are checked against this description of it, and then rewritten as format 2.

Nothing here may change, or lean on the program's own records: what those gain later, format 1 must still refuse.
"""

from fractions import Fraction
from functools import reduce
from operator import or_
from typing import Any

import msgspec
from msgspec import Struct

_SPLIT_BY_POSITION = (
    "This file is in format 1, whose guarantee also needs the rows to have been in the order in which they were drawn. "
    "Given the table, errbound verify says if it looks sorted."
)


def _part(name: str, required: dict[str, Any], optional: dict[str, Any] | None = None, **tag: Any) -> Any:
    """An object with these fields and no others. Plain values are Any, since format 2 checks those."""
    fields: list[Any] = [*required.items(), *((key, kind, None) for key, kind in (optional or {}).items())]
    return msgspec.defstruct(name, fields, forbid_unknown_fields=True, **tag)


def _plain(keys: str) -> dict[str, Any]:
    return dict.fromkeys(keys.split(), Any)


def _many(kind: Any) -> Any:
    return list[kind]


_Test = _part("Test", _plain("column op"), _plain("threshold categories or_missing"))
_Tests = _many(_Test)


class _Branch(Struct, forbid_unknown_fields=True):
    test: _Test  # type: ignore[valid-type]
    yes: "_Branch | int"
    no: "_Branch | int"


_Value = _part("Value", _plain("column if_missing"), _plain("at_least at_most"))
_Inputs = _part("Inputs", {"numbers": _many(_part("Scaled", _plain("column centre spread"))), "tests": _Tests})
_ENSEMBLE = {"inputs": _Inputs, **_plain("starts roots features values rights")}
_FAMILIES = {
    "tree": {"root": _Branch | int},
    "list": {"rules": _many(_part("Rule", {"tests": _Tests, "label": Any})), "default": Any},
    "scorecard": {"starts": Any, "items": _many(_part("Item", {"tests": _Tests, **_plain("label points")}))},
    "linear": {
        "starts": Any,
        "terms": _many(_part("Term", _plain("label weight"), {"value": _Value | None, "tests": _Tests})),
    },
    "boosting": _ENSEMBLE,
    "forest": _ENSEMBLE,
    "kernel": {"inputs": _Inputs, **_plain("gamma labels counts vectors weights starts")},
}
_Model = reduce(or_, (_part(name, parts, tag=name, tag_field="family") for name, parts in _FAMILIES.items()))
_Column = _part("Column", _plain("name kind"), _plain("categories merged has_time order"))
_Vocabulary = _part("Vocabulary", _plain("column"), _plain("thresholds categories has_missing"))
_READER_KEYS = (
    "format encoding separator decimal decimal_known dates sheet header n_columns title_lines units_rows footer_rows "
    "types fingerprint warnings"
)
_File = _part(
    "File",
    {
        **_plain("format version classes named_columns warnings checksum"),
        "certificate": _part(
            "Certificate",
            {"n_errors": int, "n_judged": int, **_plain("error_upper delta theorem n_rows assumes log_prior")},
            {"groups": _many(_part("Groups", {"n_groups": int, **_plain("size n_errors")})) | None},
        ),
        "model": _Model,
        "schema": _part("Schema", {"features": _many(_Column), "target": _Column, "spelling": Any}),
        "reader": _part("Reader", {}, _plain(_READER_KEYS)),
        "data": _part("Data", _plain("group ignored no_label n_unlabelled digest_algorithm digest")),
        "settings": _part("Settings", _plain("families holdout max_size max_literals")),
        "split": _part("Split", _plain("hash seed n_proposal")),
        "prior": _part("List", _plain("weights"), tag="list", tag_field="kind")
        | _part("Code", {"vocabularies": _many(_Vocabulary), **_plain("code bits")}, tag="code", tag_field="kind"),
        "candidates": _many(
            _part("Candidate", _plain("family size log_prior proposal_error n_errors error penalty error_upper"))
        ),
        "chosen": int,
        "confusion": _many(_part("Confusion", {"truth": int | None, "prediction": int, "n_rows": Any})),
        "baseline": _part("Baseline", _plain("label error")),
    },
)


def as_format_2(document: dict[str, Any]) -> dict[str, Any]:
    """The same model and guarantee, as format 2 would hold them. Raises ValueError or ValidationError."""
    file = msgspec.convert(document, _File)
    labels = dict(enumerate(msgspec.convert(file.schema.target.categories, list[str])))
    if not 0 <= file.chosen < len(file.candidates):
        raise ValueError("it does not list its own model among the candidates")
    if any({each.truth, each.prediction} - {None, *labels} for each in file.confusion):
        raise ValueError("its confusion matrix has a label that the schema does not list")
    saved = file.certificate
    claim = {
        **dict.fromkeys(("label", "subgroup", "limit", "verdict", "refuting_bound")),
        "metric": "error",
        "side": "upper",
        "bound": saved.error_upper,
        "observed": file.candidates[file.chosen].error,
        "pooled": float(Fraction(min(abs(saved.n_errors), abs(saved.n_judged)), abs(saved.n_judged) or 1)),
        "n_rows": saved.n_judged,
        "n_errors": saved.n_errors,
        "n_groups": None if saved.groups is None else sum(each.n_groups for each in saved.groups),
        "theorem": saved.theorem,
        "log_share": saved.log_prior,
    }
    return {
        **document,
        "certificate": {**document["certificate"], "claims": [claim]},
        "reader": {
            **document["reader"],
            # Text holds no single precision, so a model that was fitted on text has only ever meant the printed values.
            "floats_by_bits": file.reader.fingerprint is None,
            "durations_as_dates": file.reader.format == "xlsx",
        },
        "warnings": [*msgspec.convert(file.warnings, list[str]), _SPLIT_BY_POSITION],
        "confusion": [
            {"truth": labels.get(each.truth), "prediction": labels[each.prediction], "n_rows": each.n_rows}
            for each in file.confusion
        ],
    }
