"""Why an address brought no document. Any other `Refusal` counts as a plain failure."""

from policyhub.core.errors import Refusal


class Barred(Refusal):
    """We may not fetch it: this site's guard or the other site's robots.txt says no."""


class Unwanted(Refusal):
    """Nothing went wrong, but it is not a document that was asked for."""


class Passing(Refusal):
    """The trouble may be over in a moment."""


class Unreachable(Passing):
    """No connection could be made, or it fell silent."""


class Unavailable(Refusal):
    """The site answered, and does not hand it out."""


class Missing(Unavailable):
    """The site has nothing at this address."""
