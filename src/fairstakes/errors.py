"""Every error that fairstakes raises on purpose. A message names the place, the cause and the fix."""


class FairstakesError(Exception):
    """The base of all the package's errors. Catch it to handle any failure that fairstakes can explain."""


class InputError(FairstakesError, ValueError):
    """An argument or a setting has a bad value. It is also a `ValueError`."""


class DataError(InputError):
    """A table cannot be read, or cannot support what was asked of it."""


class SolverError(FairstakesError):
    """A solver could not reach the accuracy that it promises."""
