"""What training and serving share: the signals, the frozen model and its file."""
