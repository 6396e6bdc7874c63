"""Fitting forecasters, with NumPy and scikit-learn alone."""
