"""Passes over batches of rows: who is in each group, their moments, and the fitted outcome."""
