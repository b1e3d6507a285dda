"""The effort paper's bounds, checks and pictures: what can be said of a game beside solving it."""
