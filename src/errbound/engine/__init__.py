"""From rows to claims, for `fit` and `check` alike: counting predictions and scores, and certifying decisions."""
