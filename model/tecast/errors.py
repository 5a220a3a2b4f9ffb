"""The errors that tecast raises on purpose. Each message is one line that names the cause."""


class TecastError(Exception):
    """Something that the user can mend."""


class IonexError(TecastError, ValueError):
    """A file is not whole, valid IONEX, or maps cannot be written as such."""


class NotIonexError(IonexError):
    """A file is something else altogether."""


class IndicesError(TecastError, ValueError):
    """A file is not a usable table of Kp and F10.7."""


class InputError(TecastError, ValueError):
    """Maps or arguments do not allow what was asked."""


class ModelError(TecastError):
    """A model file or its device cannot be used."""


class ForecastRejectedError(TecastError):
    """A run failed the checks that come before publishing."""
