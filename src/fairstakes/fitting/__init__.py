"""From batches of rows to a game and a chosen rule."""
