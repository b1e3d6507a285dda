"""A rule: a sum of terms over typed features, with its reasons, its advice and its SQL."""
