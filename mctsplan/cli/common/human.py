"""What `play` and `match` share when the algorithm is given as `human`."""


class Quit(Exception):
    """The user has asked to stop playing."""


def is_human(algorithm: str) -> bool:
    return algorithm.strip().lower() == "human"
