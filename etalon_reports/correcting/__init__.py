"""`correct`: the decisions in a filled-in workbook, applied to the etalon."""
