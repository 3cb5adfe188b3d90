"""Fitting the tables that the features are read from. `fit` is the way in."""
