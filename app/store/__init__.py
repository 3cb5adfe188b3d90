"""The SQL store: tables, the one write path, reads, the feed and model bytes."""
