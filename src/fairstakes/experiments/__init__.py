"""The effort paper's experiments."""
