"""The effort paper: a game between a scoring rule and the groups that respond to it. Matrices only."""
