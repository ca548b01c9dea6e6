"""Means and errors of time series."""

import numpy as np

from .outputs import read_csv


def average(run, stage, quantity):
    """The mean and the error that averages.csv gives."""
    table = read_csv(run / "averages.csv")
    (row,) = np.flatnonzero((table["stage"] == stage) & (table["quantity"] == quantity))
    return np.array([table["mean"][row], table["error"][row]])


def block_error(values, blocks=20):
    """The error of the mean, from the scatter between equal parts of the series."""
    return np.std([part.mean() for part in np.array_split(values, blocks)], ddof=1) / np.sqrt(blocks)
