"""The Report page: what the lists earned in a month or any period, ready to send."""
