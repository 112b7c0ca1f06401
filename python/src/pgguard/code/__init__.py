"""Generated Python and shell: check the tree, then run it isolated. It needs no database."""

from pgguard.code.assistant import Assistant
from pgguard.code.frame import Frame
from pgguard.code.isolation import IsolationUnavailable
from pgguard.code.outcome import CodeRefusal, CodeResult
from pgguard.code.policy import Limits, Policy
from pgguard.code.read_options import UnreadableCsv
from pgguard.code.runner import Sandbox

__all__ = [
    "Assistant",
    "CodeRefusal",
    "CodeResult",
    "Frame",
    "IsolationUnavailable",
    "Limits",
    "Policy",
    "Sandbox",
    "UnreadableCsv",
]
