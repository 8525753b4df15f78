"""The pack: one zip with a store's evidence and none of its texts, for an outside auditor."""
