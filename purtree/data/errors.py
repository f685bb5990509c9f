"""The error for data that cannot be used."""


class DataError(ValueError):
    """Unusable data. The message names the column, the value and the remedy."""
