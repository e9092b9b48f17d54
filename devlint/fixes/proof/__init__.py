"""What is certain of a program, from its file and the files that it imports.

The analysis guesses, since a finding only has to be likely. A safe fix may not, so each question
here answers "no" unless it holds on every path.
"""
