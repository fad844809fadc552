"""What a producer hands to the farm. It holds no path and no unresolved `${VAR}`."""

import re
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from farm.model.base import Input
from farm.model.suite import MAX_JOBS, Base, JobKeys, Suite, without_credentials


class Submission(Input):
    """A suite, or lone jobs. It carries secrets, so it is stored sealed."""

    format_version: Literal[1] = 1
    suite: Suite | None = None
    jobs: list[JobKeys] = Field(default_factory=list, max_length=MAX_JOBS, repr=False)
    """Lone jobs: each a Job, its keys or its URL."""
    overrides: JobKeys = Field(default_factory=dict, repr=False)
    """Job keys that win over every job's own. Steps, selectors and patterns are added to its own."""
    base_url: Base | None = None
    """The deploy to record instead of the one that the jobs name."""
    against: Base | None = None
    """A second deploy to record and compare with, instead of a stored baseline."""
    baseline: str | None = None
    gate: bool = False
    """Whether having no baseline at all is a failure."""

    @property
    def name(self) -> str | None:
        return self.suite.name if self.suite else None

    @property
    def lone(self) -> bool:
        return self.suite is None

    @classmethod
    def spelled_out(cls, data: Any) -> Any:
        return without_credentials(data, "overrides")

    @field_validator("baseline")
    @classmethod
    def _like_a_branch(cls, name: str) -> str:
        if not re.fullmatch(r"[^\x00-\x1f\x7f]{1,200}", name):
            raise ValueError("must be one line of 1 to 200 characters, such as a branch's name")
        return name

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if self.suite and self.jobs:
            raise ValueError("give a suite or lone jobs, not both")
        if self.against and self.baseline:
            raise ValueError("--against compares two deploys with no stored baseline; leave out --baseline")
        return self
