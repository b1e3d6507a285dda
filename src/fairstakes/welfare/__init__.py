"""The welfare paper: the welfare weights that a classifier implies, and who gains from it."""
