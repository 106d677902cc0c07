"""What a column's name suggests that it holds."""

import re

CLASS_WORDS = frozenset(
    {"label", "class", "category", "target", "truth", "gold", "pred", "predicted", "prediction", "answer", "choice"}
)
OUTPUT_WORDS = CLASS_WORDS | {"response", "resps", "output", "completion", "explanation", "reason", "error", "result"}
TASK_WORDS = frozenset({"question", "prompt", "query", "problem", "instruction", "doc", "task", "sample"})
QUESTION_WORDS = TASK_WORDS | {"input", "text", "hash"}
SCORE_WORDS = frozenset({"score", "confidence", "conf", "prob", "proba", "probability", "logit", "margin"})
BIRTH_WORDS = frozenset({"birth", "born", "dob", "birthday", "birthdate"})
DAY_WORDS = frozenset({"date", "dt"})
MOMENT_WORDS = DAY_WORDS | {
    "at",
    "created",
    "datetime",
    "epoch",
    "modified",
    "time",
    "timestamp",
    "ts",
    "unix",
    "updated",
}
TIME_WORDS = frozenset(
    {*MOMENT_WORDS, "t", "hour", "day", "week", "month", "quarter", "year", "period"}
    | {"batch", "step", "seq", "version", "release", "run", "round", "wave", "phase", "season"}
)

_ID_WORDS = frozenset({"id", "ids", "uid", "uuid", "guid", "pk", "mrn", "ssn", "iban"})
_LAST_ID_WORDS = frozenset({"key", "email", "username"})
_SHORT_NAMES = frozenset({"idx", "index", "row", "rownames", "pid", "qid", "sid", "cid", "seqn", "idno", "usubjid"})
# These name an ID alone, or before a word for a number, as in "patient no" and "order number".
_PEOPLE = frozenset(
    {"account", "applicant", "client", "cust", "customer", "employee", "household", "member", "participant"}
    | {"pat", "patient", "person", "respondent", "speaker", "student", "subj", "subject", "user"}
)
_RECORDS = frozenset(
    {"application", "case", "claim", "conversation", "device", "doc", "encounter", "example", "image", "instance"}
    | {"invoice", "item", "loan", "order", "policy", "problem", "prompt", "question", "record", "row", "sample"}
    | {"serial", "session", "task", "ticket", "transaction", "visit"}
)
_NUMBERED = re.compile(f"({'|'.join(_PEOPLE | _RECORDS)})(id|key|no|nr|nbr|num|number|ref|idx|index)")
# With one of these, a name such as "n_unique_ids" or "id_type" is of a fact about an ID.
_ABOUT_WORDS = frozenset({"n", "count", "days", "since", "has", "is", "length", "total", "type", "unique", "verified"})
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


def words_of(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name.replace("#", " no "))]


def has_word(name: str, words: frozenset[str]) -> bool:
    """Whether a column, or the last key of a nested one, has one of these words in its name.

    >>> has_word("predLabel", CLASS_WORDS), has_word("answer.doc_id", CLASS_WORDS)
    (True, False)
    """
    return not words.isdisjoint(words_of(name.rpartition(".")[2]))


def is_id_name(name: str) -> bool:
    """Whether a column is named like an ID.

    >>> all(map(is_id_name, ["patientID", "doc.id", "Order No.", "SK_ID_CURR", "PATNO", "Question #", "user_name"]))
    True
    >>> any(map(is_id_name, ["paid", "number of visits", "n_unique_ids", "days_since_email", "uv_index"]))
    False
    """
    if not (words := words_of(name)) or not _ABOUT_WORDS.isdisjoint(words):
        return False
    return (
        not _ID_WORDS.isdisjoint(words)
        or (words[-1] in _LAST_ID_WORDS and words[0] not in ("num", "number", "no"))
        or "".join(words) in _PEOPLE | _SHORT_NAMES
        or any(_NUMBERED.fullmatch("".join(words[-n:])) for n in (1, 2))
        or (names_a_person(name) and words[-1] in ("name", "code"))
    )


def names_a_person(name: str) -> bool:
    """Whether the last word is said of a person, as in "patient id". Alone, "customer" may be new or returning."""
    words = words_of(name)
    return len(words) > 1 and words[-2] in _PEOPLE
