"""What a column's name suggests that it holds, beyond being an ID."""

import re

CLASS_WORDS = frozenset(
    {"label", "class", "category", "target", "truth", "gold", "pred", "predicted", "prediction", "answer", "choice"}
)
OUTPUT_WORDS = CLASS_WORDS | {"response", "resps", "output", "completion", "explanation", "reason", "error", "result"}
TASK_WORDS = frozenset({"question", "prompt", "query", "problem", "instruction", "doc", "task", "sample"})
QUESTION_WORDS = TASK_WORDS | {"input", "text", "hash"}
SCORE_WORDS = frozenset({"score", "confidence", "conf", "prob", "proba", "probability", "logit", "margin"})
BIRTH_WORDS = frozenset({"birth", "born", "dob", "birthday", "birthdate"})
TIME_WORDS = frozenset(
    {"at", "date", "datetime", "time", "timestamp", "ts", "t", "hour", "day", "week", "month", "quarter", "year"}
    | {"period", "batch", "step", "seq", "epoch", "version", "release", "run", "round", "wave", "phase", "season"}
)


def has_word(name: str, words: frozenset[str]) -> bool:
    """Whether a column, or the last key of a nested one, has one of these words in its name.

    >>> has_word("predLabel", CLASS_WORDS), has_word("answer.doc_id", CLASS_WORDS)
    (True, False)
    """
    return any(word.lower() in words for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name.rpartition(".")[2]))
