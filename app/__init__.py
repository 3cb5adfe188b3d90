"""Self-hosted product recommendations. The command and HTTP are the public surface."""
