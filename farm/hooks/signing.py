"""Standard Webhooks signatures, for hooks and callbacks alike."""

import base64
import contextlib
from collections.abc import Mapping
from datetime import UTC, datetime

from standardwebhooks.webhooks import Webhook, WebhookVerificationError

MIN_KEY_BYTES = 16


def usable_secret(secret: str) -> str:
    """Raises ValueError."""
    # The library skips whatever is not base64, which can leave a key of one byte.
    text = secret.strip().removeprefix("whsec_").rstrip("=")
    with contextlib.suppress(ValueError):
        if len(base64.b64decode(text + "=" * (-len(text) % 4), validate=True)) >= MIN_KEY_BYTES:
            return secret.strip()
    raise ValueError(
        f"must be base64 of {MIN_KEY_BYTES} bytes or more; "
        "make one with `echo whsec_$(openssl rand -base64 32)`"
    )


def signed_headers(secret: str, id: str, body: bytes) -> dict[str, str]:
    now = datetime.now(UTC)
    return {
        "webhook-id": id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(secret).sign(id, now, body),
    }


def is_signed(secret: str, headers: Mapping[str, str], body: bytes) -> bool:
    """Also false when it was signed more than five minutes from now."""
    try:
        Webhook(usable_secret(secret)).verify(body, dict(headers), json_parse=False)
    except (ValueError, WebhookVerificationError):
        return False
    return True
