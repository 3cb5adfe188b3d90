"""The mathematics: arrays in and out, with no I/O and no outside ids."""
