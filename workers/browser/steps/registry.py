from functools import singledispatch

from farm.model.steps import BaseStep
from workers.browser.visit import Visit


@singledispatch
async def perform(step: BaseStep, visit: Visit) -> str | None:
    """Take one step, and return what it prints."""
    raise NotImplementedError(type(step).__name__)
