"""Reports in, records out: written once, chained by hash, listed, audited and erased."""
