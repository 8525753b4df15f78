"""A model and an etalon's texts in, a predictions file out. No message holds a text, an address or a token."""
