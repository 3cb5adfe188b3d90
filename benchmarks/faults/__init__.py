"""Breaks a running service in each way that it promises to survive."""
