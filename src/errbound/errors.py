"""What errbound raises and warns with."""


class InputError(ValueError):
    """Raised when the input cannot be used, with a message that names the cause and the fix.

    It is a `ValueError`. The command line prints the message and exits with 2.

    Examples
    --------
    >>> import errbound
    >>> try:
    ...     errbound.bound(n_errors=5, n_rows=1, vc_dim=2)
    ... except errbound.InputError as error:
    ...     print(error)  # doctest: +ELLIPSIS
    There cannot be more errors (5) than rows (1). If they are the wrong way round, ...
    """


class VoidError(InputError):
    """Raised on saving or exporting a model whose verdict is void. The command line exits with 3."""


class GuaranteeWarning(UserWarning):
    """Warns that a guarantee says little or is void, or that new rows are unlike those that it covers.

    Estimators issue it from `fit` and `predict`. To stop at one instead, use
    ``warnings.simplefilter("error", errbound.GuaranteeWarning)``.

    Examples
    --------
    Four rows are too few for any useful bound.

    >>> import warnings
    >>> from errbound.estimators import StumpClassifier
    >>> with warnings.catch_warnings(record=True) as caught:
    ...     warnings.simplefilter("always", GuaranteeWarning)
    ...     model = StumpClassifier().fit([[1], [2], [3], [4]], [0, 1, 0, 1])
    >>> caught[-1].category.__name__, "vacuous" in str(caught[-1].message)
    ('GuaranteeWarning', True)
    """
