"""One class for each method, one module for each family.

The planner reads these classes, so they import numerical libraries only where they compute.
"""
