"""The words on a page that its reader may not know, each explained where it first appears."""

import re
from collections.abc import Iterable
from itertools import pairwise

# A pattern for each term, its name and its meaning.
_TERMS = (
    (r"\brows?\b", "Row", "one case, such as one loan, patient or message"),
    (r"\bflag(s|ged|ging)?\b", "To flag", "to put a row in the class that is being watched for"),
    (r"\bgets? a label", "Label", "a row's true answer. Some rows had none"),
    (r"\bindependent\b", "Independent", "no row was chosen for, copied from or tied to another"),
    (r"\bgroups?\b", "Group", "rows from one source, such as one patient's visits. Each group counts once"),
    (r"\bsubgroups?\b", "Subgroup", "the rows that share a value in one column, such as one region's"),
    (r"\b(un)?decided\b", "Decided", "answered by the model itself, and not passed to a person"),
    (
        r"\b(sealed|judging) (rows?|groups?)",
        "Sealed, or judging, rows",
        "those kept from the model until it was tested",
    ),
    (
        r"\b(open|proposal|validation) (rows?|groups?)",
        "Open, proposal or validation rows",
        "those that the model was made from",
    ),
    (r"\bstudy\b", "Study", "errbound's record of each attempt on this table"),
    (r"\d weights?\b", "Weight", "a number in the rule that was learned from the rows"),
    (r"\bsize\b", "Size", "how many tests or weights a model has"),
    (r"\bcandidates?\b", "Candidate", "one of the models that were tried"),
    (r"\bspread\b", "Spread", "how uncertain the model is about one row"),
    (
        r"\btrue (error|recall|share|precision|mean|gap|ratio|false|accuracy|AUC|F1|[a-z]*ity)",
        "True",
        "over all future rows, and not only those that were tested",
    ),
    (r"\b(observed|estimates?)\b", "Observed, or an estimate", "as found in the rows at hand. It has no guarantee"),
    (r"\brecall\b", "Recall", "of the rows that are truly of one class, the share that the model finds"),
    (r"\bprecision\b", "Precision", "of the rows that the model puts in a class, the share that truly belong"),
    (
        r"\b(fpr|false alarms?|false positive rate)\b",
        "False alarms, or fpr",
        "of the rows that should not be flagged, the share that are",
    ),
    (
        r"\b(fnr|miss rate|false negative rate)\b",
        "Misses, or fnr",
        "of the rows that should be flagged, the share that the model overlooks",
    ),
    (r"\bspecificity\b", "Specificity", "of the rows that should not be flagged, the share that are left alone"),
    (
        r"\bnegative predictive value\b",
        "Negative predictive value",
        "of the rows that are left alone, the share for which that is right",
    ),
    (r"\bF1\b", "F1", "recall and precision in one figure, from 0 to 1. Higher is better"),
    (r"\bAUC\b", "AUC", "how often a row of the class scores above one that is not. Guessing gives 0.5"),
    (r"\bbalanced (accuracy|error)\b", "Balanced", "with each class counting alike, however rare it is"),
    (r"\bmacro\b", "Macro", "the average over the classes, each counting alike"),
    (r"\bmean loss\b", "Loss", "how wrong one answer is. Lower is better"),
    (
        r"\broot mean squared\b",
        "Root mean squared error",
        "an average of the errors in which large ones count for more",
    ),
    (r"\bprevalence\b", "Prevalence", "the share of rows that are of the class being watched for"),
    (r"\bthe judge\b", "Judge", "a cheap grader, such as a language model, that may itself be wrong"),
    (r"\btrusted\b", "Trusted", "graded by a source that is taken to be right"),
    (r"\bjudged period\b", "Judged period", "the latest rows, which were kept from the model until it was tested"),
    (r"\b(each|every) look\b", "Look", "one run of this test, as rows come in"),
    (r"\bseeds?\b", "Seed", "the number that fixes a run's random choices"),
    (r"\bPCA\b", "Scaling or PCA", "ways to prepare columns that themselves learn from the rows"),
    (r"\bcoverage\b", "Coverage", "the share of rows that the model decides"),
    (r"\bthreshold\b", "Threshold", "the score from which a row is flagged"),
    (r"\bbaseline\b", "Baseline", "what could be done with no model at all"),
    (r"\bobjective\b", "Objective", "what was made as good as could be, once the requirements were met"),
    (r"\bpooled\b", "Pooled", "over all the rows, so that large groups count for more"),
    (r"\bfrontier\b", "Frontier", "the best of the models tried, at each size"),
    (
        r"\bdelta\b",
        "Delta",
        "the chance allowed for the guarantee to be false. The models and runs that are tried share it",
    ),
)
_QUOTED = re.compile(r'"(?:[^"\\]|\\.)*"')


class Terms:
    """One page's terms. It remembers which have been explained."""

    def __init__(self) -> None:
        self._left = list(_TERMS)

    def new_in(self, *parts: object) -> list[tuple[str, str]]:
        """Explain the terms in some texts, or lists of them, that have not come up before. Users' words have none."""
        text = _QUOTED.sub("", "\n".join(_texts(parts)))
        found = [each for each in self._left if re.search(each[0], text, re.IGNORECASE)]
        self._left = [each for each in self._left if each not in found]
        return [(name, meaning) for _, name, meaning in found]


def _texts(parts: object) -> Iterable[str]:
    return [text for each in parts for text in _texts(each)] if isinstance(parts, list | tuple) else [str(parts or "")]


def without_advice(text: str) -> str:
    """Leave out each sentence from the clause where it tells the author what to type. The first clause stays."""
    masked = _QUOTED.sub(lambda found: "_" * len(found[0]), text)
    starts, kept, is_cut = [0, *(found.start() for found in re.finditer(r"[.;:] ", masked)), len(text)], "", False
    for start, end in pairwise(starts):
        is_cut = is_cut and text[start] != "."
        is_cut |= bool(start and re.search(r"\s--[a-z]|in Python", masked[start:end], re.IGNORECASE))
        kept += "" if is_cut else text[start:end]
    return kept + "." * (text.endswith(".") and not kept.endswith("."))
