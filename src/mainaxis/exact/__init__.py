"""Worked solutions in exact arithmetic, and a checker for solutions worked by hand.

`reading` makes `Points` of the user's data, `working` computes with them, `steps` writes that out
as a document, and `solution` hands it over. `checking` marks an answer against the same working.
"""

from mainaxis.exact.checking.feedback import Feedback, check
from mainaxis.exact.solution import Solution, explain

__all__ = ["Feedback", "Solution", "check", "explain"]
