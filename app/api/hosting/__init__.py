"""Several shops in one process: which are open, and which one a request is for."""
