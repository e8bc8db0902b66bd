"""One comment on a pull request, kept up to date through GitHub's REST API."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from http import HTTPStatus
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib import error, request
from urllib.parse import quote

REQUEST_SECONDS = 10.0
_MOST_PAGES = 30
_ACTIONS_USER = "github-actions[bot]"
_EVENTS = ("pull_request", "pull_request_target")


class CommentError(Exception):
    """Why the comment is not up to date. Its text never holds the token."""

    def __init__(self, reason: str, status: int | None = None) -> None:
        super().__init__(reason)
        self.status = status


class _NoRedirects(request.HTTPRedirectHandler):
    """urllib would take the token along, to whatever host is named."""

    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


@dataclass(frozen=True)
class PullRequest:
    """The pull request that a job of GitHub Actions runs for."""

    api: str
    repository: str
    number: int
    head: str
    token: str = field(repr=False)

    def comment(self, folder: str, text: str) -> None:
        """Write the comment of the project in `folder`, over the earlier one if there is any."""
        marker = f"<!-- cadence result: {quote(folder)} -->"
        issues, body = f"/repos/{self.repository}/issues", {"body": f"{marker}\n{text}"}
        try:
            earlier = self._find(marker)
        except (LookupError, TypeError, ValueError, AttributeError) as failure:
            raise CommentError("GitHub's answer is not of the documented form") from failure
        if earlier is None:
            self._call("POST", f"{issues}/{self.number}/comments", body)
        else:
            self._call("PATCH", f"{issues}/comments/{earlier}", body)

    def _find(self, marker: str) -> int | None:
        """The id of our comment. Anyone can paste the marker, so its author must be us too."""
        login = self._login()
        path = f"/repos/{self.repository}/issues/{self.number}/comments"
        for page in range(1, _MOST_PAGES + 1):
            # The `Link` header only says whether there is more. Its address gets no token.
            comments, links = self._call("GET", f"{path}?per_page=100&page={page}")
            for comment in comments:
                is_ours = (comment["user"] or {}).get("login") == login  # A deleted user is null.
                if is_ours and (comment.get("body") or "").startswith(marker):
                    return int(comment["id"])
            if 'rel="next"' not in links:
                return None
        raise CommentError("the pull request has too many comments to search")

    def _login(self) -> str:
        """Whom the token writes as. A job's own token may not ask that."""
        try:
            return str(self._call("GET", "/user")[0]["login"])
        except CommentError as failure:
            if failure.status == HTTPStatus.FORBIDDEN:
                return _ACTIONS_USER
            raise

    def _call(self, method: str, path: str, body: object = None) -> tuple[Any, str]:
        """The answer's JSON, and its `Link` header."""
        headers = {
            "Accept": "application/vnd.github+json",
            "Authorization": f"Bearer {self.token}",
            "Content-Type": "application/json",
            "User-Agent": "cadence",
        }
        data = None if body is None else json.dumps(body).encode()
        # A proxy only tunnels https. It could read the token in plain http.
        proxies = {scheme: url for scheme, url in request.getproxies().items() if scheme == "https"}
        opener = request.build_opener(_NoRedirects, request.ProxyHandler(proxies))
        try:
            call = request.Request(self.api + path, data, headers, method=method)
            with opener.open(call, timeout=REQUEST_SECONDS) as answer:
                return json.load(answer), answer.headers.get("Link", "")
        except error.HTTPError as answer:
            answer.close()
            is_denied = answer.code == HTTPStatus.FORBIDDEN and method != "GET"
            why = ", as it does to a read-only token, such as a fork's" * is_denied
            raise CommentError(f"GitHub answered {answer.code}{why}", answer.code) from None
        except (OSError, ValueError, HTTPException) as failure:
            # The error's own text may quote a header.
            kind = type(getattr(failure, "reason", failure)).__name__
            raise CommentError(f"GitHub gave no usable answer ({kind})") from None


def pull_request_of(environment: Mapping[str, str]) -> PullRequest | None:
    """None unless the job runs for a pull request, and was given a token."""
    token = environment.get("GITHUB_TOKEN", "").strip()
    if not token or environment.get("GITHUB_EVENT_NAME") not in _EVENTS:
        return None
    api = environment.get("GITHUB_API_URL", "").rstrip("/")
    if not api.startswith(("https://", "http://")):
        raise CommentError("GITHUB_API_URL holds no http(s) address")
    try:
        event = json.loads(Path(environment["GITHUB_EVENT_PATH"]).read_bytes())["pull_request"]
        repository = quote(environment["GITHUB_REPOSITORY"])
        return PullRequest(api, repository, int(event["number"]), str(event["head"]["sha"]), token)
    except (OSError, LookupError, TypeError, ValueError) as failure:
        raise CommentError("the job's event does not name its pull request") from failure
