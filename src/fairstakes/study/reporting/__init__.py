"""From a finished fit to the figures and sentences of its results."""
