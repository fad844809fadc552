"""Every FARM_* environment variable."""

from pathlib import Path

from platformdirs import user_data_path
from pydantic import Field
from pydantic_settings import BaseSettings, SettingsConfigDict


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="FARM_", env_ignore_empty=True)

    home: Path = Field(
        default_factory=lambda: user_data_path("farm"), description="Embedded state and traces."
    )
    chromium: str | None = Field(
        default=None,
        description="The browser. Default: a headless shell or Chromium on PATH, else Playwright's own.",
    )
