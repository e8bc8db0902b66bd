"""What the two official clients share: late import, a deadline, and the meaning of errors.

Both retry twice, with back-off, after a lost connection and on 408, 409, 429 and 5xx (529 is
Anthropic's overload), and wait as long as `retry-after` asks. We allow that wait a minute.
"""

import importlib
import ipaddress
import json
import os
import re
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from typing import Any, TypeVar
from urllib.parse import urlsplit

from cadence.model.config import ReviewerSettings
from cadence.model.review import ReviewerError
from cadence.reviewers.findings import one_line
from cadence.workspace.processes import TICK

MAX_WAIT_SECONDS = 60
SMALLER = "Lower `reviewer.max_bytes`, so that the diff is split into smaller parts."
_TOO_LONG = re.compile(r"(?i)too long|context.(length|window|size)|too large")
_NO_CREDIT = re.compile("insufficient_quota|credit balance is too low")
_CUT_BY_LENGTH = ("length", "max_tokens", "model_context_window_exceeded")
_Result = TypeVar("_Result")


def require(package: str) -> None:
    try:
        importlib.import_module(package)
    except ImportError as error:
        raise ReviewerError(
            f"The {package} reviewer needs the `{package}` package, which cannot be imported.",
            f"Install `pytest-cadence[{package}]` where cadence is installed.",
        ) from error


def key_in(variable: str) -> str:
    key = os.environ.get(variable, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise ReviewerError(f"{variable} holds characters that no key has.", "Copy it again.")
    return key


def timed_out(name: str, settings: ReviewerSettings) -> ReviewerError:
    message = f"{name} did not answer within {settings.timeout:g} seconds."
    return ReviewerError(message, "Try again, or raise `reviewer.timeout`.")


def declined(name: str) -> ReviewerError:
    message = f"{name} declined to review this work."
    return ReviewerError(message, "Choose another model, or have a person review it and waive.")


def cut_short(name: str, reason: object) -> ReviewerError:
    message = f"{name} stopped before the end of its reply ({one_line(str(reason))})."
    step = SMALLER if reason in _CUT_BY_LENGTH else "Try again, or choose another model."
    return ReviewerError(message, step)


def forbid_long_wait(response: Any) -> None:
    """A response hook. Left alone, Anthropic's client sleeps for days if it is asked to."""
    from email.utils import mktime_tz, parsedate_tz

    asked = response.headers.get("retry-after", "0")
    with suppress(ValueError):
        date = parsedate_tz(asked)
        if (mktime_tz(date) - time.time() if date else float(asked)) > MAX_WAIT_SECONDS:
            response.headers["x-should-retry"] = "false"


def direct_routes(url: str) -> dict[str, None]:
    """The HTTP client's `mounts` that keep a question for this machine away from any proxy."""
    host = urlsplit(url).hostname or ""
    is_local = host == "localhost" or host.endswith(".localhost")
    with suppress(ValueError):  # It is a name, and no address.
        address = ipaddress.ip_address(host)
        is_local = address.is_loopback or address.is_unspecified
    pattern = f"all://[{host}]" if ":" in host else f"all://{host}"
    return {pattern: None} if is_local else {}


def within(seconds: float, call: Callable[[], _Result], tick: Callable[[], None]) -> _Result:
    """The call's result, or TimeoutError. A client's own time-out is per read, not in all."""
    result: Future[_Result] = Future()

    def work() -> None:
        try:
            result.set_result(call())
        except Exception as error:
            result.set_exception(error)

    deadline = time.monotonic() + seconds
    tick()
    threading.Thread(target=work, daemon=True).start()
    while not wait([result], TICK).done and time.monotonic() < deadline:
        tick()
    return result.result(timeout=0)


@contextmanager
def explained(sdk: Any, name: str, key_name: str, settings: ReviewerSettings) -> Iterator[None]:
    """Turn a client's errors into ours."""
    try:
        yield
    except (TimeoutError, sdk.APITimeoutError) as error:
        raise timed_out(name, settings) from error
    except sdk.APIConnectionError as error:
        step = "Check the network and `reviewer.base_url`."
        raise ReviewerError(f"{name} cannot be reached.", step) from error
    except sdk.APIStatusError as error:
        raise _status_error(error, name, key_name) from error
    except (sdk.APIError, json.JSONDecodeError, AttributeError, LookupError, TypeError) as error:
        # The clients hand over whatever a server sent with status 200, a login page included.
        message = f"{name} did not answer in the form of its API."
        raise ReviewerError(message, "Check `reviewer.base_url`.") from error


def _status_error(error: Any, name: str, key_name: str) -> ReviewerError:
    status, detail = error.status_code, one_line(error.message)
    if status == 401:
        how = ' and use the provider "openai"' * name.startswith("local/")
        step = f"Set {key_name} to a valid key{how}."
        # The service's own words may quote the key.
        return ReviewerError(f"{name} rejected the key (401).", step)
    if status == 402 or _NO_CREDIT.search(error.message):
        problem, step = "has no credit left", "Check the account's billing."
    elif status == 413 or (status in (400, 429) and _TOO_LONG.search(error.message)):
        problem, step = "cannot read that much", SMALLER
    elif status == 429:
        delay = one_line(error.response.headers.get("retry-after", ""))
        problem, step = "is rate-limited", "Try again later."
        step = f"Try again in {delay} seconds." if delay.isdigit() else step
    elif status >= 500:
        problem, step = "is overloaded or down", "Try again later."
    else:
        problem = "rejected the request"
        step = "Check `reviewer.model` and `reviewer.base_url`, and that the key may use them."
    return ReviewerError(f"{name} {problem} ({status}): {detail}", step)
