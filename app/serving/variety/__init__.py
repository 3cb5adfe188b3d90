"""The last step of a list, which minds the kinds and audiences of its products."""
