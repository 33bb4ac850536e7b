"""The names that Deckhouse's Python hooks import."""
