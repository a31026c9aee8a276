"""Rounds: units that a manager gives to named people, to read in order, calibrate on, or label again."""

from collections.abc import Sequence

from annotation.codebooks.models import Codebook
from policyhub.core.models import Membership


def extend_reading(codebook: Codebook, item_ids: Sequence[int]) -> None:
    pass


def release_member(membership: Membership, **signal: object) -> None:
    pass
