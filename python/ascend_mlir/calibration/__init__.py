"""Fits a chip's timing parameters to measurements. docs/calibration.md describes it."""
