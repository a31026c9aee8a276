class Refusal(Exception):
    """What was asked cannot be done. The message gives the cause, in words meant for the user."""
