"""A model behind any endpoint that speaks OpenAI's chat completions."""

import json
from collections.abc import Mapping, Sequence
from urllib.parse import urlsplit

from pgguard.content import text_of
from pgguard.errors import PgGuardError

_LONGEST_REASON = 300
# OpenAI's word, and those of servers that pass on their own.
_NORMAL_STOPS = {"stop", "eos", "eos_token", "end_turn", "stop_sequence"}


class ModelError(PgGuardError):
    """The model could not be reached, or sent no whole text."""


class OpenAIChat:
    """A model for `Database.ask`. `base_url` is what precedes /chat/completions, such as http://localhost:8080/v1."""

    def __init__(
        self,
        base_url: str,
        model: str,
        *,
        api_key: str | None = None,
        temperature: float | None = None,
        timeout: float = 120,
    ) -> None:
        self.model = model
        self.temperature = temperature
        self.timeout = timeout
        self._url = _completions_url(base_url)
        self._key = (api_key or "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise ModelError("the API key holds a character that an HTTP header cannot carry")

    def __call__(self, messages: Sequence[Mapping[str, object]]) -> str:
        request: dict[str, object] = {"model": self.model, "messages": list(messages)}
        # Some models reject every temperature but their own.
        if self.temperature is not None:
            request["temperature"] = self.temperature
        body = self._post(json.dumps(request).encode())
        try:
            choice = json.loads(body)["choices"][0]
            content = text_of(choice["message"]["content"])
        except (ValueError, LookupError, TypeError, RecursionError):
            raise self._error("did not send a chat completion", _reason(body)) from None
        # Half a query can be valid SQL that answers another question.
        finish_reason = choice.get("finish_reason", "stop")
        if finish_reason == "length":
            raise self._error("cut its reply short", "raise the server's token limit")
        if content is None:
            raise self._error("sent no text", str(choice["message"].get("refusal") or finish_reason))
        if str(finish_reason).lower() not in _NORMAL_STOPS:
            raise self._error("did not finish its reply", f"finish_reason is {json.dumps(finish_reason)}")
        return content

    def _post(self, body: bytes) -> bytes:
        # Slow to import, and most commands ask no model.
        import http.client
        import urllib.error
        import urllib.request

        class NoRedirects(urllib.request.HTTPRedirectHandler):
            """A redirect would take the key to another host."""

            def redirect_request(self, *_: object, **__: object) -> None:
                return None

        headers = {"Content-Type": "application/json", "User-Agent": "pgguard"}
        if self._key:
            headers["Authorization"] = f"Bearer {self._key}"
        request = urllib.request.Request(self._url, body, headers)
        try:
            try:
                with urllib.request.build_opener(NoRedirects).open(request, timeout=self.timeout) as response:
                    return bytes(response.read())
            except urllib.error.HTTPError as error:
                with error:
                    raise self._error(f"answered HTTP {error.code}", _reason(error.read()) or error.reason) from None
        except TimeoutError:
            raise self._error("did not answer", f"waited {self.timeout:g} s") from None
        except (OSError, ValueError, http.client.HTTPException) as error:
            raise self._error("cannot be reached", str(getattr(error, "reason", error))) from None

    def _error(self, what: str, reason: str) -> ModelError:
        if self._key:
            reason = reason.replace(self._key, "***")
        reason = " ".join(reason.split())[:_LONGEST_REASON]
        return ModelError(f"the model at {self._url.partition('?')[0]} {what}: {reason}")


def _completions_url(base_url: str) -> str:
    try:
        parts = urlsplit(base_url.strip())
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise ModelError("the model's base URL must look like http://HOST:PORT/v1 or https://HOST/v1")
    if parts.username is not None:
        raise ModelError("the model's base URL cannot hold a user or password; give an API key instead")
    path = parts.path.rstrip("/").removesuffix("/chat/completions")
    return parts._replace(path=f"{path}/chat/completions", fragment="").geturl()


def _reason(body: bytes) -> str:
    """The message in an error's body, or else the body."""
    try:
        error = json.loads(body)["error"]
        return str(error["message"] if isinstance(error, dict) else error)
    except (ValueError, LookupError, TypeError, RecursionError):
        return body.decode(errors="replace")
