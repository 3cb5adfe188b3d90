"""The shop owner's read-only pages."""
