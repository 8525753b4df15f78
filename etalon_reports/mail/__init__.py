"""Standings in, mail out: what each recipient has not yet been told, until it is delivered."""
