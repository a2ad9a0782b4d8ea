"""Plots, exported tables and the HTML page."""
