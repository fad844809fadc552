"""Every FARM_* environment variable."""

from pathlib import Path
from typing import Literal

from platformdirs import user_data_path
from pydantic import Field, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from farm.errors import InputError


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="FARM_", env_ignore_empty=True, hide_input_in_errors=True)

    redis_url: str | None = Field(
        default=None,
        repr=False,
        description="The farm's Redis: `redis://`, `rediss://`, `unix:///path` or "
        "`sentinel://host:port,host:port/master`. `rediss://` and `sentinels://` are TLS, and take "
        "`?ssl_ca_certs=`, `ssl_certfile=` and `ssl_keyfile=`. Producers that have it enqueue directly.",
    )
    redis_password: str | None = Field(
        default=None, repr=False, description="Redis's password, with no escaping. It wins over the URL's."
    )
    redis_sentinel_password: str | None = Field(
        default=None, repr=False, description="The sentinels' own password, if they have one."
    )
    api_url: str | None = Field(
        default=None, description="Producers go through this HTTP API instead, and need no Redis or S3 keys."
    )
    token: str | None = Field(default=None, repr=False, description="The token for `FARM_API_URL`.")
    callback_secret: str | None = Field(
        default=None, repr=False, description="Signs the callback of `farm submit --callback`."
    )
    store: str | None = Field(
        default=None,
        description="`s3://bucket/prefix` or a folder. The endpoint and keys come from the standard `AWS_*` "
        "settings. Required with `FARM_REDIS_URL`; otherwise the default is `store` in `FARM_HOME`.",
    )
    store_public_url: str | None = Field(
        default=None, description="The S3 endpoint as people outside reach it, for signed links."
    )
    link_seconds: int = Field(
        default=86_400, ge=1, le=7 * 86_400, description="How long a signed link works, up to 7 days."
    )
    home: Path = Field(
        default_factory=lambda: user_data_path("farm"),
        description="Embedded state and traces. Default: the platform's user data folder.",
    )
    namespace: str = Field(
        default="farm",
        pattern=r"^[\w.-]+$",
        description="The prefix of every Redis key, so that several farms can share one Redis.",
    )
    allow_hosts: str = Field(
        default="",
        description="Comma-separated private hosts, `host:port` or CIDRs that a shared farm may open.",
    )
    public_url: str | None = Field(
        default=None,
        pattern=r"^https?://[^/\s?#@]+/?$",
        description="The server's address as people reach it, for links in answers, callbacks and commit "
        "statuses. Default: the request's own.",
    )
    rate_limit: float = Field(
        default=200,
        ge=1,
        description="The requests a second that a server takes from one token, hook or unknown address. "
        "A token may also fetch ten times as many files.",
    )
    hooks: Path | None = Field(default=None, description="The YAML file of hooks.")
    chromium: str | None = Field(
        default=None,
        description="The browser. Default: a headless shell or Chromium on PATH, else Playwright's own.",
    )
    embedded: bool = Field(
        default=False,
        description="Set by the embedded farm for itself: its own CLI's jobs may open local sites.",
    )

    metrics_port: int | None = Field(
        default=None, ge=1, le=65_535, description="Where a worker serves `/metrics` and `/healthz`."
    )
    metrics_host: str = Field(
        default="0.0.0.0", description="The address that `FARM_METRICS_PORT` is opened on."
    )
    log_format: Literal["json", "text"] = Field(
        default="json", description="How a worker or server writes its log lines."
    )
    log_level: Literal["debug", "info", "warning", "error"] = Field(
        default="info", description="The least that a worker or server logs."
    )
    scratch: Path | None = Field(
        default=None,
        description="Where a worker keeps the files of running jobs. Default: the system's temp folder.",
    )

    warm_clock: Literal["live", "stepped", "none"] = Field(
        default="live", description="Which browser a slot starts before its first job. Others start on need."
    )

    lease_seconds: float = Field(
        default=15, ge=1, description="How long a silent slot keeps its job before the job runs elsewhere."
    )
    max_attempts: int = Field(
        default=3, ge=1, description="How often a job is tried when the farm, not the page, is at fault."
    )
    max_job_seconds: int = Field(
        default=600,
        ge=5,
        description="The most real time for one recording, whatever its `timeoutMs`. "
        "A worker's other time limits follow from it.",
    )
    store_patience_seconds: float = Field(
        default=120, ge=0, description="How long a slot waits for an unreachable store before giving up."
    )
    session_seconds: float = Field(
        default=4 * 3600, ge=1, description="The longest that a browser session holds its slot."
    )
    session_idle_seconds: float = Field(
        default=900, ge=1, description="A browser session ends after this long with no command."
    )
    take_seconds: float = Field(default=600, gt=0, description="The longest take of a browser session.")
    take_megabytes: float = Field(
        default=500, gt=0, description="The largest take of a browser session, over all its clips."
    )
    per_host: int = Field(
        default=16, ge=1, description="The most jobs that run at once on one host, unless the suite says."
    )
    max_batch_jobs: int = Field(default=100_000, ge=1, description="The most jobs in one batch.")
    max_queued_jobs: int = Field(
        default=500_000, ge=1, description="Submissions are refused while this many jobs are unfinished."
    )
    record_seconds: int = Field(
        default=3 * 86_400,
        ge=1,
        description="How long an ended batch can be retried. Its key is then deleted; its results stay.",
    )
    retention_days: float = Field(
        default=30, ge=0, description="`farm prune` removes batches that ended longer ago than this."
    )

    @property
    def sweep_seconds(self) -> float:
        """How often leases are renewed and swept."""
        return min(1, self.lease_seconds / 5)

    @property
    def store_location(self) -> str:
        if self.store:
            return self.store
        if self.redis_url and not self.embedded:
            raise InputError(
                "FARM_REDIS_URL is set without FARM_STORE, so clips would stay on workers' disks. "
                "Set FARM_STORE to s3://bucket/prefix, or to a folder that every machine shares."
            )
        return str(self.home / "store")

    def environment(self) -> dict[str, str]:
        """The variables that give a child process these settings."""
        values = self.model_dump(exclude_none=True)
        return {f"FARM_{name.upper()}": str(value) for name, value in values.items()}


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        problems = (f"FARM_{str(item['loc'][0]).upper()}: {item['msg']}" for item in error.errors())
        raise InputError("\n".join(problems)) from None
