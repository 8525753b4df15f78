"""The names that the product gives where a user's name would stand."""

# The one category of all the answers that are no category.
INVALID = "(invalid answers)"
# A model or an etalon that was given no name.
NOT_SPECIFIED = "not specified"
