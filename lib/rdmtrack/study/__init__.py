"""The experiments that the notebooks run: their data, their scale and their stored results."""
