"""One tree of exceptions. Each message is for the user, and is shown without a traceback."""


class EyefulError(Exception):
    """Something could not be measured. The message names the cause and the mend."""


class ReviewLost(EyefulError):
    """The reviewer failed every attempt, or was excluded for reading what it must not."""


class Halt(EyefulError):
    """No later item could fare better, so the run stops. A rerun resumes it."""


class Unavailable(EyefulError):
    """A download could not be reached."""


class Unreadable(EyefulError):
    """A reviewer's or a model's output is not what was asked for."""
