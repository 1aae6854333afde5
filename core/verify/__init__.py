"""Sets a baseline beside the request that the real host builds, item by item."""

from tare.core.probe.protocol import Consent, Start
from tare.core.verify.checking import (
    Outcome,
    can_verify,
    check,
    find_program,
    needing_consent,
    proves,
    verify,
    with_program,
)
from tare.core.verify.comparison import Difference, Unchecked, Verification

__all__ = [
    "Consent",
    "Difference",
    "Outcome",
    "Start",
    "Unchecked",
    "Verification",
    "can_verify",
    "check",
    "find_program",
    "needing_consent",
    "proves",
    "verify",
    "with_program",
]
