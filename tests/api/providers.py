"""Deliveries as each provider writes and signs them, made with nothing from the farm's own code."""

import base64
import hashlib
import hmac
import json
import time
import uuid

SECRET = "whsec_" + base64.b64encode(b"a secret of thirty-two bytes, ok").decode()
COMMIT = "0a1b2c3d" * 5
NAMES = ("github", "gitlab", "vercel", "netlify", "standard")


def ready(provider, url, branch="feature/cart", id=None, at="2026-03-01T10:00:00Z"):
    id = id or uuid.uuid4().int % 10**12
    return {
        "github": {
            "action": "created",
            "deployment_status": {"id": id, "state": "success", "environment_url": url},
            "deployment": {"id": id, "ref": branch, "sha": COMMIT, "created_at": at},
        },
        "gitlab": {
            "object_kind": "deployment",
            "status": "success",
            "status_changed_at": "2026-03-01 12:00:00 +0200",
            "deployment_id": id,
            "environment_external_url": url,
            "ref": branch,
            "commit_url": f"https://gitlab.example/shop/-/commit/{COMMIT}",
        },
        "vercel": {
            "id": str(id),
            "type": "deployment.succeeded",
            "createdAt": 1772359200000,
            "payload": {
                "target": None,
                "deployment": {
                    "url": url.removeprefix("https://"),
                    "meta": {"githubCommitRef": branch, "githubCommitSha": COMMIT},
                },
            },
        },
        "netlify": {
            "id": str(id),
            "state": "ready",
            "url": "https://production.example",
            "deploy_ssl_url": url,
            "branch": branch,
            "commit_ref": COMMIT,
            "created_at": at,
        },
        "standard": {"url": url, "branch": branch, "commit": COMMIT, "timestamp": at, "id": id},
    }[provider]


def signed(provider, document, secret=SECRET):
    """The headers and the body."""
    body = document if isinstance(document, bytes) else json.dumps(document).encode()
    digest = hashlib.sha256(body).hexdigest()
    if provider == "github":
        signature = hmac.new(secret.encode(), body, "sha256").hexdigest()
        return {"x-hub-signature-256": f"sha256={signature}", "x-github-delivery": str(uuid.uuid4())}, body
    if provider == "gitlab":
        return {"x-gitlab-token": secret, "idempotency-key": digest}, body
    if provider == "vercel":
        return {"x-vercel-signature": hmac.new(secret.encode(), body, "sha1").hexdigest()}, body
    if provider == "netlify":
        return {"x-webhook-signature": web_token({"iss": "netlify", "sha256": digest}, secret)}, body
    return standard_headers(digest, int(time.time()), body, secret), body


def standard_headers(id, at, body, secret=SECRET):
    key = base64.b64decode(secret.removeprefix("whsec_"))
    signature = base64.b64encode(hmac.digest(key, f"{id}.{at}.".encode() + body, "sha256")).decode()
    return {"webhook-id": id, "webhook-timestamp": str(at), "webhook-signature": f"v1,{signature}"}


def web_token(claims, secret, algorithm="HS256"):
    def part(data):
        return base64.urlsafe_b64encode(data).rstrip(b"=").decode()

    text = ".".join(part(json.dumps(each).encode()) for each in ({"alg": algorithm, "typ": "JWT"}, claims))
    signature = b"" if algorithm == "none" else hmac.digest(secret.encode(), text.encode(), "sha256")
    return f"{text}.{part(signature)}"
