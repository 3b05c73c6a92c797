"""Every attempt, result and decision of an assignment, and the grades that follow from them.

Start from `book.Gradebook`. `records` describes what it returns.
"""
