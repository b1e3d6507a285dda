"""Classifiers under parity constraints, and the metrics that judge them."""
