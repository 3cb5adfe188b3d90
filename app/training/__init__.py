"""Load, fit, evaluate and publish, and the worker's schedule."""
