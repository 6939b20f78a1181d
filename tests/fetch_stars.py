#!/usr/bin/env python3
"""Store in a registry file the star count of each entry's repository on GitHub or GitLab.

GITHUB_TOKEN, if set, goes to the GitHub API alone. A look-up that fails leaves its entries as they were, and makes the
exit status 1; the other counts are still stored.
"""

import argparse
import http.client
import json
import os
import re
import sys
import urllib.request
from datetime import datetime, timezone
from pathlib import Path
from urllib.parse import quote

ROOT = Path(__file__).resolve().parent.parent
TIMEOUT = 15  # seconds


# Asking


def repository_of(entry):
    """(host, path) of the repository that an entry links to or into, or None. Neither host minds case."""
    link = (entry.get("repository") or "").lower()
    match = re.match(r"https?://(?:www\.)?(github\.com|gitlab\.com)/([^?#]*)", link)
    if not match:
        return None
    # A GitLab project can be in nested groups, and its pages come after "/-/".
    names = match[2].partition("/-/")[0].strip("/").split("/")
    if match[1] == "github.com":
        names = names[:2]
    return match[1], "/".join(names).removesuffix(".git")


class Token(urllib.request.BaseHandler):
    """Adds a token to requests under one base URL: it follows a renamed repository, but no redirect elsewhere."""

    def __init__(self, base, token):
        self.base, self.token = base, token

    def http_request(self, request):
        if self.token and request.full_url.startswith(self.base + "/"):
            request.add_unredirected_header("Authorization", f"Bearer {self.token}")
        return request

    https_request = http_request


def fetch_count(host, path, options):
    if host == "github.com":
        url, key = f"{options.github_api}/repos/{quote(path)}", "stargazers_count"
        opener = urllib.request.build_opener(Token(options.github_api, options.token))
    else:
        url, key = f"{options.gitlab_api}/projects/{quote(path, safe='')}", "star_count"
        opener = urllib.request.build_opener()
    request = urllib.request.Request(url, headers={"Accept": "application/json", "User-Agent": "getmcp"})
    with opener.open(request, timeout=TIMEOUT) as reply:
        data = json.load(reply)
    count = data.get(key) if isinstance(data, dict) else None
    if type(count) is not int or count < 0:
        raise ValueError(f"the reply has no valid {key}")
    return count


# Editing. json.dumps would change the layout, so the field is spliced into its text.


def tokens(text, start):
    """The positions (start, end) of an array's items, or of an object's keys and values in turn."""
    between, decoder = re.compile(r"[\s,:]*"), json.JSONDecoder()
    end = start + 1
    while text[(start := between.match(text, end).end())] not in "]}":
        end = decoder.raw_decode(text, start)[1]
        yield start, end


def members(text, start):
    """Key -> (start of the key, start of the value, end of the value), for the object at `start`."""
    spans = list(tokens(text, start))
    return {json.loads(text[left:right]): (left, *value) for (left, right), value in zip(spans[::2], spans[1::2])}


def with_field(text, start, stars):
    """The text with `stars` in the entry at `start`: in place of the old value, or else after the repository."""
    fields = members(text, start)
    if "stars" in fields:
        _, left, right = fields["stars"]
        return text[:left] + json.dumps(stars) + text[right:]
    key, _, end = fields["repository"]
    indent = text[len(text[:key].rstrip()) : key]
    return f'{text[:end]},{indent}"stars": {json.dumps(stars)}{text[end:]}'


def with_counts(text, counts, date):
    _, servers, _ = members(text, text.index("{"))["servers"]
    # From the last entry back, so that a splice moves none that is still to do.
    for start, end in reversed(list(tokens(text, servers))):
        repository = repository_of(json.loads(text[start:end]))
        if repository in counts:
            text = with_field(text, start, {"count": counts[repository], "date": date})
    return text


def main(words=None):
    def base(url):
        return url.rstrip("/")

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--registry", type=Path, default=ROOT / "registry.json", metavar="FILE", help="what to update")
    parser.add_argument("--github-api", type=base, default="https://api.github.com", metavar="URL", help="base URL")
    parser.add_argument("--gitlab-api", type=base, default="https://gitlab.com/api/v4", metavar="URL", help="base URL")
    options = parser.parse_args(words)
    options.token = os.environ.get("GITHUB_TOKEN", "").strip()
    if not re.fullmatch(r"[!-~]*", options.token):  # http.client would quote it in its error
        parser.error("GITHUB_TOKEN has a character that no token has")

    try:
        text = options.registry.read_bytes().decode()
        repositories = sorted({repository_of(entry) for entry in json.loads(text)["servers"]} - {None})
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        parser.error(f"cannot read {options.registry} as a registry file: {error}")

    counts = {}
    for host, path in repositories:
        try:
            counts[host, path] = fetch_count(host, path, options)
        except (OSError, ValueError, http.client.HTTPException) as error:
            print(f"{host}/{path}: {error}", file=sys.stderr)
            if isinstance(error, urllib.request.HTTPError):
                error.close()

    updated = with_counts(text, counts, datetime.now(timezone.utc).date().isoformat())
    if updated != text:
        options.registry.write_bytes(updated.encode())
    print(f"Counted the stars of {len(counts)} of {len(repositories)} repositories.")
    return 0 if len(counts) == len(repositories) else 1


if __name__ == "__main__":
    sys.exit(main())
