"""Structured Edges (Dollár and Zitnick 2015), the source of HFL's candidate points."""
