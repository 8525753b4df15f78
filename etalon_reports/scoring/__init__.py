"""Pure arithmetic on integer codes: select, count, measure, compare and tune."""
