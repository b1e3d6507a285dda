"""The study file, its results and its saved rule."""
