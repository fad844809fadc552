"""Webhooks: hooks that come in when a deploy is ready, and callbacks that go out when a batch ends."""
