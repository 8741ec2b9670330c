"""Imaging, cohorts, training and evaluation."""
