"""JSON Schemas of a job and a suite, with the shorthands that readers accept."""

from typing import Any

from farm.model.browser import Credentials, File, Size, StorageState, Throttle
from farm.model.job import Job
from farm.model.suite import Sitemap, Suite

Schema = dict[str, Any]


def input_schemas(home: str) -> dict[str, Schema]:
    """By name. They refer to each other below `home`. `Job` needs no `url`, since a suite's layers do not."""
    job, suite = (model.model_json_schema(ref_template=f"{home}/{{model}}") for model in (Job, Suite))
    models: dict[str, Schema] = job.pop("$defs") | suite.pop("$defs") | {"Job": job, "Suite": suite}
    for model in models.values():
        for key, field in model["properties"].items():
            field.pop("title", None)
            if key == "action":
                model["required"] = sorted({"action", *model.get("required", ())})
    models["Step"] = job["properties"]["steps"]["items"]
    for key in ("steps", "commands"):
        job["properties"][key]["items"] = {"$ref": f"{home}/Step"}
    del job["required"]
    keys = {"$ref": f"{home}/Job"}
    for key in ("defaults", "login"):
        suite["properties"][key] = keys | {"description": suite["properties"][key]["description"]}
    suite["properties"]["jobs"]["items"] = {"anyOf": [{"type": "string"}, keys]}
    for short in (Size, Throttle, Credentials, StorageState, File, Sitemap):
        models[short.__name__]["type"] = ["object", "string"]
    return models
