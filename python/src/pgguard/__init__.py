"""Run what a language model wrote: check it, let the model repair it once, or refuse."""

from importlib import import_module
from typing import TYPE_CHECKING

from pgguard.errors import BadLookup, ConnectionFailed, NotGuarded, PgGuardError
from pgguard.loop import Answer, Attempt, Message, Model, new_request_id
from pgguard.openai import ModelError, OpenAIChat
from pgguard.outcome import Column, Problem, Refusal, Result
from pgguard.values import dumps

if TYPE_CHECKING:
    from pgguard.async_database import AsyncDatabase
    from pgguard.database import Database
    from pgguard.protocol import Validation

__all__ = [
    "Answer",
    "AsyncDatabase",
    "Attempt",
    "BadLookup",
    "Column",
    "ConnectionFailed",
    "Database",
    "Message",
    "Model",
    "ModelError",
    "NotGuarded",
    "OpenAIChat",
    "PgGuardError",
    "Problem",
    "Refusal",
    "Result",
    "Validation",
    "dumps",
    "new_request_id",
]

# These are slow to import, and much of the package needs none of them.
_LAZY = {"AsyncDatabase": "async_database", "Database": "database", "Validation": "protocol"}


def __getattr__(name: str) -> object:
    if name not in _LAZY:
        raise AttributeError(f"module 'pgguard' has no attribute {name!r}")
    return getattr(import_module(f"pgguard.{_LAZY[name]}"), name)
