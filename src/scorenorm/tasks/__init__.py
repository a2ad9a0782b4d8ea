"""What is asked of a system: which decisions are made, and how they are measured.

The planner reads this package, so its modules import numerical libraries only where they compute.
"""
