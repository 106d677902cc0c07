"""What only the teaching of the theory uses: shattering, and the textbook's learners."""
