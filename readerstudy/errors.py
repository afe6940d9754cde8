"""The one error that users are meant to see."""


class InputError(ValueError):
    """What a user gave cannot be used. The message names the thing, the cause and the cure."""
