"""The erasure of single verbatims: read any file as text, recognise them in it, and delete it."""
