"""A name that programs may import. What goes wrong here is a `tracegate.Error`."""


class UnknownException(Exception):
    """Nothing raises it, as in goalee."""
