"""Figures and the HTML report. They need matplotlib."""
