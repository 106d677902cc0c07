"""Declared facts, and what `if result:` means."""

import pytest

from errbound import InputError
from errbound.claims.assumptions import declarations
from errbound.claims.verdicts import checked_facts


def test_a_declared_fact_becomes_an_assumption_that_names_its_flag():
    (assumption,) = declarations(checked_facts("Independent"))
    assert assumption.endswith("(declared with --assume independent)")


@pytest.mark.parametrize("given", ["iid", ["independant"], True])
def test_an_unknown_fact_is_refused(given):
    with pytest.raises(InputError, match="--assume takes no fact"):
        checked_facts(given)
