"""Checks on the sizes that users pass to a domain."""

from numbers import Integral

from mctsplan import SettingError


def whole_number(name: str, value: object, least: int, most: int | None = None) -> int:
    """`value` as a Python int: a NumPy one would overflow in a bitboard's shifts.

    The toolkit's `require_count` has the same rule and message. It is private, so no domain may use it.
    """
    if isinstance(value, Integral) and not isinstance(value, bool):
        number = int(value)
        if number >= least and (most is None or number <= most):
            return number
    allowed = f", {least} or more" if most is None else f" from {least} to {most}"
    raise SettingError(f"{name}={value!r} is not valid. Give a whole number{allowed}.")


def refuse_random_settings(**settings: object) -> None:
    """Refuse the settings of a random instance, for an environment that was given its own data."""
    for name, value in settings.items():
        if value is not None:
            raise SettingError(
                f"{name}={value!r} describes a random instance, but the data are given. Leave it out."
            )
