"""The Celery queue: what its messages look like, and the app that consumes them.

Messages are pushed by the scripts in lua/, in the same atomic step as the record that they announce.
So no crash can come between the two, and producers never load Celery.
"""

import json
from typing import Any, cast
from urllib.parse import quote

from farm.backends.address import RedisAddress

TASK = "farm.attempt"
SESSION_TASK = "farm.session"
# Celery keeps one list for each priority: the queue's name, then the same with this suffix.
_SEPARATOR, _LOW_PRIORITY = "#", 9
LOW_PRIORITY_SUFFIX = f"{_SEPARATOR}{_LOW_PRIORITY}"
_SOCKET_SECONDS = 10


def message_template(task: str = TASK) -> str:
    """Version 2 of Celery's message protocol, in kombu's envelope. @JOB@ and @TAG@ are filled in."""
    return json.dumps(
        {
            "body": json.dumps([["@JOB@"], {}, {}]),
            "content-type": "application/json",
            "content-encoding": "utf-8",
            "headers": {"lang": "py", "task": task, "id": "@TAG@"},
            "properties": {"delivery_tag": "@TAG@", "delivery_info": {"exchange": "", "routing_key": ""}},
        }
    )


def session_message(id: str) -> str:
    return message_template(SESSION_TASK).replace("@JOB@", id).replace("@TAG@", id)


def celery_app(address: RedisAddress, namespace: str, **configuration: Any) -> Any:
    import kombu.entity
    import kombu.transport.redis
    from celery import Celery

    login = f"{quote(address.username or '', safe='')}:{quote(address.password or '', safe='')}@"
    scheme = "sentinel" if address.master else "redis"
    hosts = [(f"[{host}]" if ":" in host else host, port) for host, port in address.hosts]
    urls = [f"{scheme}://{login}{host}:{port}/{address.db}" for host, port in hosts]
    timeouts = {"socket_timeout": _SOCKET_SECONDS, "socket_connect_timeout": _SOCKET_SECONDS}
    # The sweep brings messages back. kombu would too, and leave them in a temp file when Redis is away.
    kombu.transport.redis.Channel.do_restore = False
    # Declaring a queue is a write, which a full Redis refuses just when it most needs workers.
    queue = cast(Any, kombu.entity.Queue)(f"{namespace}:queue", no_declare=True)
    app = Celery("farm", fixups=[])
    app.conf.update(
        broker_url=urls or f"redis+socket://{login}{address.socket}?virtual_host={address.db}",
        broker_use_ssl=address.tls,
        broker_transport_options={
            **timeouts,
            "priority_steps": [0, _LOW_PRIORITY],
            "sep": _SEPARATOR,
            # The sweep brings back lost messages. Celery's own ledger of them would only add writes.
            "ack_emulation": False,
            "master_name": address.master,
            "sentinel_kwargs": {**address.sentinel_options, **timeouts},
        },
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        broker_channel_error_retry=True,
        task_default_queue=f"{namespace}:queue",
        task_queues=[queue],
        task_ignore_result=True,
        # Together these make a worker take a message only when it has a free slot.
        task_acks_late=True,
        worker_prefetch_multiplier=1,
        worker_enable_prefetch_count_reduction=False,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        worker_enable_remote_control=False,
        worker_disable_rate_limits=True,
        **configuration,
    )
    return app
