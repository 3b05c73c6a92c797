"""Builds the kit that students get. What runs inside it is in runtime/student."""
