"""A store in an S3 bucket."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from http import HTTPStatus
from itertools import islice
from pathlib import Path
from typing import Any

from farm.backends.store import CHUNK_BYTES, Entry, Store, absent
from farm.errors import InputError, UnavailableError

CONNECT_SECONDS = 2
READ_SECONDS = 4
# A healthy store may be slow to take a write: a new SeaweedFS holds one for 15 s while it adds volumes.
WRITE_SECONDS = 20
# The most keys that S3 deletes in one call.
DELETE_PAGE = 1000
# Each try that fails is another farm's success.
UPDATE_TRIES = 20


class S3Store(Store):
    def __init__(self, url: str, public_url: str | None = None) -> None:
        super().__init__()
        self._url, self._public_url = url, public_url
        self._bucket, _, prefix = url.removeprefix("s3://").partition("/")
        self._prefix = f"{prefix.strip('/')}/".lstrip("/")
        if not self._bucket:
            raise InputError("FARM_STORE names no bucket. Write it as s3://bucket/prefix.")
        self._clients: dict[tuple[str | None, int], Any] = {}
        self._session: Any = None
        self._making = threading.Lock()

    def put(self, key: str, content: bytes | Path, mime_type: str = "application/octet-stream") -> None:
        with self._translated(key):
            client = self._client(seconds=WRITE_SECONDS)
            if isinstance(content, bytes):
                client.put_object(**self._at(key), Body=content, ContentType=mime_type)
            else:
                with content.open("rb") as file:
                    client.put_object(**self._at(key), Body=file, ContentType=mime_type)

    def update(self, key: str, change: Callable[[bytes | None], bytes]) -> None:
        from botocore.exceptions import ClientError

        with self._translated(key):
            client = self._client(seconds=WRITE_SECONDS)
            put = partial(client.put_object, **self._at(key), ContentType="application/json")
            for _ in range(UPDATE_TRIES):
                try:
                    found = client.get_object(**self._at(key))
                    content, unchanged = change(found["Body"].read()), {"IfMatch": found["ETag"]}
                except client.exceptions.NoSuchKey:
                    content, unchanged = change(None), {"IfNoneMatch": "*"}
                try:
                    put(Body=content, **unchanged)
                except ClientError as error:
                    status = error.response["ResponseMetadata"]["HTTPStatusCode"]
                    if status in (HTTPStatus.PRECONDITION_FAILED, HTTPStatus.CONFLICT):
                        continue
                    if status != HTTPStatus.NOT_IMPLEMENTED:
                        raise
                    put(Body=content)  # This store has no conditional writes.
                return
        raise UnavailableError("Other farms keep changing the same thing. Try again.")

    def stream(self, key: str, offset: int = 0, length: int | None = None) -> Iterator[bytes]:
        last = "" if length is None else offset + length - 1
        part = {"Range": f"bytes={offset}-{last}"} if offset or length else {}
        with self._translated(key):
            body = self._client().get_object(**self._at(key), **part)["Body"]
            try:
                yield from body.iter_chunks(CHUNK_BYTES)
            finally:
                body.close()

    def size(self, key: str) -> int:
        with self._translated(key):
            return int(self._client().head_object(**self._at(key))["ContentLength"])

    def entries(self, prefix: str, after: str = "") -> Iterator[Entry]:
        start = {"StartAfter": self._prefix + after} if after else {}
        with self._translated(prefix):
            pages = self._client().get_paginator("list_objects_v2")
            for page in pages.paginate(Bucket=self._bucket, Prefix=self._prefix + prefix, **start):
                for item in page.get("Contents", ()):
                    key = item["Key"].removeprefix(self._prefix)
                    yield Entry(key, item["Size"], item["LastModified"].timestamp())

    def delete(self, keys: Iterable[str]) -> None:
        objects = ({"Key": self._prefix + key} for key in keys)
        with self._translated(""):
            while page := list(islice(objects, DELETE_PAGE)):
                if len(page) == 1:
                    self._client().delete_object(Bucket=self._bucket, **page[0])
                    continue
                reply = self._client().delete_objects(
                    Bucket=self._bucket, Delete={"Objects": page, "Quiet": True}
                )
                if errors := reply.get("Errors"):
                    raise self._unavailable(f"{errors[0]['Key']} was not deleted ({errors[0]['Code']})")

    def link(self, key: str, seconds: int) -> str:
        # A signature covers the host, so it is made by a client of the public endpoint.
        with self._translated(key):
            client = self._client(self._public_url)
            return str(client.generate_presigned_url("get_object", self._at(key), seconds))

    def close(self) -> None:
        super().close()
        for client in self._clients.values():
            client.close()

    def _at(self, key: str) -> dict[str, str]:
        return {"Bucket": self._bucket, "Key": self._prefix + key}

    def _client(self, endpoint: str | None = None, seconds: int = READ_SECONDS) -> Any:
        """Made on first use, since loading botocore takes a third of a second."""
        with self._making:
            if (endpoint, seconds) not in self._clients:
                from botocore.config import Config
                from botocore.session import Session

                config = Config(
                    signature_version="s3v4",
                    # The default checksums break several S3-compatible stores.
                    request_checksum_calculation="when_required",
                    response_checksum_validation="when_required",
                    connect_timeout=CONNECT_SECONDS,
                    read_timeout=seconds,
                    retries={"mode": "standard", "total_max_attempts": 2},
                    max_pool_connections=32,
                    parameter_validation=False,
                )
                self._session = self._session or Session()
                try:
                    client = self._session.create_client("s3", endpoint_url=endpoint, config=config)
                except ValueError as error:
                    raise self._unavailable(str(error)) from error
                # Waiting for "100 Continue" costs a small file more than sending it does.
                client.meta.events.register("before-sign.s3.PutObject", _send_at_once)
                self._clients[endpoint, seconds] = client
            return self._clients[endpoint, seconds]

    @contextmanager
    def _translated(self, key: str) -> Iterator[None]:
        from botocore.exceptions import BotoCoreError, ClientError

        try:
            yield
        except ClientError as error:
            code = error.response.get("Error", {}).get("Code")
            if code in ("NoSuchKey", "404"):  # The answer to a HEAD has no body to name a code in.
                raise absent(key) from None
            if code == "NoSuchBucket":
                raise self._unavailable(f"the bucket {self._bucket} does not exist") from error
            # A read that starts at an object's end has nothing to give, as with a file.
            if code != "InvalidRange":
                raise self._unavailable(str(error)) from error
        except BotoCoreError as error:
            raise self._unavailable(str(error)) from error

    def _unavailable(self, cause: str) -> UnavailableError:
        return UnavailableError(
            f"The store {self._url} cannot be used: {cause.rstrip('.')}. "
            "Check FARM_STORE, AWS_ENDPOINT_URL and the AWS keys."
        )


def _send_at_once(request: Any, **_: object) -> None:
    del request.headers["Expect"]
