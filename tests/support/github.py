"""The part of GitHub's REST API that holds a pull request's comments, as its docs describe it."""

from urllib.parse import parse_qs, urlsplit

from tests.support.loopback import Answer

TOKEN = "a-job-token-0123456789"
BOT = "github-actions[bot]"
PREFIX = "/api/v3"  # As on GitHub Enterprise Server.
ISSUES = f"{PREFIX}/repos/acme/shop/issues"
NUMBER = 7
DENIED = Answer({"message": "Resource not accessible by integration"}, 403)


class GitHub:
    """Give an instance to a loopback server as its only answer."""

    def __init__(self, url):
        self.url, self.links_to = url, url
        self.login, self.may_write, self.comments = BOT, True, []

    def add(self, login, body):
        user = login and {"login": login}
        self.comments.append({"id": 1000 + len(self.comments), "user": user, "body": body})
        return self.comments[-1]

    def __call__(self, request):
        method, address = request["method"], urlsplit(request["path"])
        if request["headers"]["Authorization"] != f"Bearer {TOKEN}":
            return Answer({"message": "Bad credentials"}, 401)
        if method != "GET" and not self.may_write:
            return DENIED
        if method != "GET" and len(request["body"]["body"]) > 65_536:
            return Answer({"message": "Validation Failed"}, 422)
        if (method, address.path) == ("GET", f"{PREFIX}/user"):
            return DENIED if self.login == BOT else Answer({"login": self.login})
        if (method, address.path) == ("GET", f"{ISSUES}/{NUMBER}/comments"):
            return self._page(parse_qs(address.query))
        if (method, address.path) == ("POST", f"{ISSUES}/{NUMBER}/comments"):
            return Answer(self.add(self.login, request["body"]["body"]), 201)
        for comment in self.comments:
            if (method, address.path) == ("PATCH", f"{ISSUES}/comments/{comment['id']}"):
                comment["body"] = request["body"]["body"]
                return Answer(comment)
        return Answer({"message": "Not Found"}, 404)

    def _page(self, query):
        size, page = min(int(query.get("per_page", [30])[0]), 100), int(query.get("page", [1])[0])
        following = f"{self.links_to}{ISSUES}/{NUMBER}/comments?per_page={size}&page={page + 1}"
        links = {"Link": f'<{following}>; rel="next"'} if self.comments[size * page :] else {}
        return Answer(self.comments[size * (page - 1) : size * page], headers=links)
