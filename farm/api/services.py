"""What the routes work with. There is one for each server."""

from typing import Annotated

from fastapi import Depends, Request

from farm.api.rate import Rates
from farm.backends.tokens import Tokens
from farm.egress.rule import Rule
from farm.hooks.config import load_hooks
from farm.hooks.follow_ups import FollowUps
from farm.hooks.intake import Intake
from farm.model.server import Token
from farm.operations.direct import connect
from farm.settings import Settings


class Services:
    def __init__(self, settings: Settings) -> None:
        """Raises InputError for a bad setting or file of hooks."""
        self.settings = settings
        self.rule = Rule.parse(settings.allow_hosts)
        self.hooks = load_hooks(settings.hooks)
        self.operations = connect(settings)
        self.tokens = Tokens(self.operations.state.store)
        self.rates = Rates(settings.rate_limit)
        self.follow_ups = FollowUps(self.operations, self.hooks, self.rule)
        self.intake = Intake(self.operations, self.follow_ups)
        self.invitations: dict[str, Token] = {}
        """By the digest of a key that signs a browser in. Only `farm up` makes one."""


def services_of(request: Request) -> Services:
    services: Services = request.app.state.services
    return services


def server_url(request: Request) -> str:
    return (services_of(request).settings.public_url or str(request.base_url)).rstrip("/")


async def _provide(request: Request) -> Services:
    return services_of(request)


Farm = Annotated[Services, Depends(_provide)]
