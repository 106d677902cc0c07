"""The textbook learners as plain functions: arrays in, a member of an `errbound.classes` class out.

Points are rows of finite doubles, which the caller has checked, and all arithmetic on them is exact.
"""
