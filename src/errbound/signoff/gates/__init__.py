"""What stands between counted rows and their result: each gate lets it through, weakens it, asks, or voids it."""
