"""Fits a chip's timing figures to measurements. docs/calibration.md describes it."""
