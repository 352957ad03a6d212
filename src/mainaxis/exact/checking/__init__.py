"""Marking a solution that was worked by hand: amounts, answers, routes, slips, marks, feedback."""
