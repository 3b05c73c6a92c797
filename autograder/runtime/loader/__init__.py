"""Load a student's answers by name, without the experiments around them."""

from .program import Problem, Program

__all__ = ["Problem", "Program"]
