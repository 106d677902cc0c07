"""The textbook learners as plain functions: arrays in, a member of an `errbound.classes` class out.

Cells are read as doubles, and everything after that is exact.
"""
