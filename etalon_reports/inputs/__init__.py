"""Bytes in, Verbatims and Predictions out: every file form and every other tool's layout ends here."""
