"""A shop's records and their rules, shared by HTTP, files and webhooks."""
