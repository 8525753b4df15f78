"""The alternatives that we race. They run in an environment of their own, from requirements.txt."""
