"""What has been seen of a table: which rows are open, and which runs have judged the others."""
