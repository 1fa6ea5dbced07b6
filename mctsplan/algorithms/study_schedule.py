"""When the abstraction behind learned tables may be used, and when it is found anew."""


class StudySchedule:
    """An abstraction holds until the problem's rules change or its tables are outgrown.

    A study takes thousands of steps. An episode's first is due at once. Each later one waits until the rules
    have stayed the same for twice as many decisions, so rules that keep changing are left to a tree.
    """

    def __init__(self, rules: int) -> None:
        self._studied = self._present = rules
        self.reset()

    def reset(self) -> None:
        """Begin an episode."""
        self._is_outgrown, self._waited, self._patience = False, 0, 0

    def note_decision(self, rules: int, is_outgrown: bool) -> None:
        self._waited = self._waited + 1 if rules == self._present and not self.holds else 0
        self._present, self._is_outgrown = rules, self._is_outgrown or is_outgrown

    def note_study(self) -> None:
        self._studied, self._is_outgrown, self._waited = self._present, False, 0
        self._patience = max(2 * self._patience, 1)

    @property
    def holds(self) -> bool:
        return self._present == self._studied and not self._is_outgrown

    @property
    def is_due(self) -> bool:
        return not self.holds and self._waited >= self._patience
