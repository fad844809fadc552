"""Standard Webhooks signatures, for hooks and callbacks alike."""

from collections.abc import Mapping
from datetime import UTC, datetime

from standardwebhooks.webhooks import EmptyWebhookSecretError, Webhook, WebhookVerificationError


def usable_secret(secret: str) -> str:
    """Raises ValueError."""
    try:
        Webhook(secret)
    except (ValueError, EmptyWebhookSecretError):
        raise ValueError("must be base64; make one with `echo whsec_$(openssl rand -base64 32)`") from None
    return secret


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
        Webhook(secret).verify(body, dict(headers), json_parse=False)
    except (ValueError, EmptyWebhookSecretError, WebhookVerificationError):
        return False
    return True
