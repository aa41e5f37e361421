"""The error that users see."""


class AccessdError(Exception):
    """A failure that its message explains in full: the cause, then the fix."""


class NotFoundError(AccessdError):
    pass


class ReadOnlyError(AccessdError):
    pass
