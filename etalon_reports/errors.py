"""The errors that a user can put right. Their messages never hold a verbatim's text."""


class EtalonError(Exception):
    """Shown as one plain message, with no traceback."""


class InputError(EtalonError, ValueError):
    """A file or a setting is at fault, so trying again will not help."""


class CoverageError(InputError):
    """The predictions answer too few of the etalon's verbatims."""

    def __init__(self, message: str, coverage: float = 0.0) -> None:
        super().__init__(message)
        self.coverage = coverage


class BaselineError(InputError):
    """The baseline cannot be compared with; the predictions themselves are fine."""


class SetupError(EtalonError):
    """The machine lacks something, such as Pango or an optional package."""
