"""A person in an algorithm's place."""


class Quit(Exception):
    """The person wants no more."""


def is_human(algorithm: str) -> bool:
    return algorithm.strip().lower() == "human"
