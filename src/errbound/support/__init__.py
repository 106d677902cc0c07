"""Plumbing that knows nothing of learning: text, files, threads, workers and progress."""
