"""A synthetic store to try the product on: two models over several weeks, one of which gets worse."""

from etalon_reports.demo.store import write_demo

__all__ = ["write_demo"]
