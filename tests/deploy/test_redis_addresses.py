"""TLS and Sentinel, against real servers. test_pods.py takes a whole farm through a failover."""

from contextlib import closing

import pytest

from farm.backends.address import redis_address
from farm.backends.queue import celery_app
from farm.errors import UnavailableError
from farm.operations.direct import connect
from farm.settings import Settings
from tests.deploy.certificates import certificate
from tests.deploy.sentinel import PASSWORD, SENTINEL_PASSWORD, replicated
from tests.support.services import RedisServer, free_port


@pytest.fixture(scope="module")
def places(tmp_path_factory):
    pem, key = certificate(tmp_path_factory.mktemp("tls"))
    with replicated((pem, key)) as (master, _, sentinel):
        master.client.acl_setuser("farm", True, passwords="+own", keys="farm:*", commands=["+@all"])
        own = f"ssl_certfile={pem}&ssl_keyfile={key}"
        yield {
            "master": master.port,
            "sentinel": sentinel.port,
            "own": own,
            "tls": f"{own}&ssl_ca_certs={pem}",
        }


def use(url, store, **given):
    """With the client of the job records, then with Celery's."""
    passwords = {"redis_password": PASSWORD, "redis_sentinel_password": SENTINEL_PASSWORD}
    settings = Settings(redis_url=url, store=str(store), **passwords | given)
    with closing(connect(settings)) as farm:
        assert farm.load().queued == 0
    with celery_app(redis_address(settings), "farm").connection_for_read() as queue:
        assert queue.channel().client.llen("farm:queue") == 0


@pytest.mark.parametrize(
    ("url", "given"),
    [
        ("rediss://127.0.0.1:{master}/2?{tls}", {}),
        ("rediss://farm@127.0.0.1:{master}?{tls}", {"redis_password": "own"}),
        ("sentinels://farm@127.0.0.1:{sentinel}/main/2?{tls}", {"redis_password": "own"}),
    ],
)
def test_both_clients_connect(places, tmp_path, url, given):
    use(url.format(**places), tmp_path, **given)


def test_sentinels_may_be_plain_have_no_password_and_be_partly_down(tmp_path):
    sentinel = RedisServer()
    with RedisServer() as master:
        master.client.config_set("requirepass", PASSWORD)
        (tmp_path / "conf").write_text(
            f"bind 127.0.0.1\nport {sentinel.port}\nsentinel monitor main 127.0.0.1 {master.port} 1\n"
            f'sentinel auth-pass main "{PASSWORD}"\n'
        )
        sentinel.command = lambda: [master.command()[0], tmp_path / "conf", "--sentinel"]
        with sentinel:
            url = f"sentinel://127.0.0.1:{free_port()},127.0.0.1:{sentinel.port}/main"
            use(url, tmp_path, redis_sentinel_password=None)


@pytest.mark.parametrize(
    ("url", "given", "cause"),
    [
        ("rediss://127.0.0.1:{master}?{own}", {}, "certificate verify failed"),
        ("rediss://localhost:{master}?{tls}", {}, "Hostname mismatch"),
        ("sentinels://127.0.0.1:{sentinel}/main?{own}", {}, "certificate verify failed"),
        ("sentinels://127.0.0.1:{sentinel}/other?{tls}", {}, "No master found for 'other'"),
        ("sentinels://127.0.0.1:{sentinel}/main?{tls}", {"redis_sentinel_password": "guess"}, "password"),
    ],
)
def test_a_refusal_names_its_cause_briefly_and_no_password(places, tmp_path, url, given, cause):
    with pytest.raises(UnavailableError, match=cause) as refusal:
        use(url.format(**places), tmp_path, **given)
    message = str(refusal.value)
    assert len(message) < 400
    assert not any(secret in message for secret in (PASSWORD, SENTINEL_PASSWORD, "guess"))
