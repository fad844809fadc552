"""The address rule as a pure function. Nothing here opens a socket."""

from ipaddress import IPv4Address, IPv6Address, ip_address

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from farm.egress.rule import Rule, covers, is_public
from farm.errors import InputError

NOT_PUBLIC = """
127.0.0.1 127.255.0.9 0.0.0.0 0.1.2.3 10.0.0.1 172.16.0.1 172.31.255.255 192.168.1.1 100.64.0.1
169.254.169.254 169.254.170.2 100.100.100.200 168.63.129.16 192.0.0.192 192.88.99.1 198.18.0.1
224.0.0.1 239.255.255.250 240.0.0.1 255.255.255.255
:: ::1 fe80::1 fe80::1%eth0 fec0::1 fc00::1 fd00:ec2::254 ff02::1 ff0e::1 ::ffff:127.0.0.1 ::ffff:10.0.0.1
::127.0.0.1 ::8.8.8.8 ::ffff:0:10.0.0.1 64:ff9b::10.0.0.1 64:ff9b::169.254.169.254 64:ff9b:1::1
2002:7f00:1:: 2001:0:4136:e378:8000:63bf:3fff:fdd2 2001:db8::1 3fff::1
"""
PUBLIC = "8.8.8.8 172.32.0.1 100.128.0.1 168.63.129.17 2606:4700::1111 ::ffff:8.8.8.8 64:ff9b::8.8.8.8"


@pytest.mark.parametrize("address", NOT_PUBLIC.split())
def test_an_address_that_is_not_public_is_refused_whatever_its_name(address):
    assert not Rule().permits("www.example.com", 443, ip_address(address))


@pytest.mark.parametrize("address", PUBLIC.split())
def test_a_public_address_is_permitted(address):
    assert Rule().permits("www.example.com", 443, ip_address(address))


@settings(derandomize=True)
@given(st.ip_addresses(v=4))
def test_wrapping_an_address_in_ipv6_never_makes_it_public(address: IPv4Address):
    for wrapped in (f"::ffff:{address}", f"64:ff9b::{address}"):
        assert is_public(IPv6Address(wrapped)) == is_public(address)
    assert not is_public(IPv6Address(0x2002 << 112 | int(address) << 80))


@pytest.mark.parametrize(
    ("allowed", "host", "port", "address", "permitted"),
    [
        ("staging.internal", "Staging.Internal.", 8443, "10.1.2.3", True),
        ("staging.internal", "a.staging.internal", 443, "10.1.2.3", False),
        ("staging.internal", "10.1.2.3", 443, "10.1.2.3", False),
        ("staging.internal:3000", "staging.internal", 3000, "10.1.2.3", True),
        ("staging.internal:3000", "staging.internal", 6379, "10.1.2.3", False),
        ("staging.internal:80", "staging.internal", 6379, "10.1.2.3", False),
        ("*.preview.internal", "pr-1.preview.internal", 443, "10.1.2.3", True),
        ("*.preview.internal", "pr-1.preview.internal.example", 443, "10.1.2.3", False),
        ("bücher.internal", "xn--bcher-kva.internal", 443, "10.1.2.3", True),
        (" 10.0.0.0/8 , web,", "any.example", 80, "10.9.9.9", True),
        ("10.0.0.0/8", "any.example", 80, "::ffff:10.9.9.9", True),
        ("10.0.0.0/8", "10.0.0.1.example", 80, "169.254.169.254", False),
        ("127.0.0.1:3000", "localhost", 3000, "127.0.0.1", True),
        ("127.0.0.1:3000", "127.0.0.2", 3000, "127.0.0.2", False),
        ("::1", "::1", 80, "::1", True),
        ("[::1]:3000", "::1", 80, "::1", False),
        ("fd00::/8", "db.example", 80, "fd00::5", True),
    ],
)
def test_the_setting_opens_only_what_it_names(allowed, host, port, address, permitted):
    assert Rule.parse(allowed).permits(host, port, ip_address(address)) == permitted


@pytest.mark.parametrize(
    "entry", ["http://web", "web:0", "web:99999", "10.0.0.0/33", "10.*", "*", "a/b", "[x]"]
)
def test_a_bad_entry_is_named(entry):
    with pytest.raises(InputError, match="FARM_ALLOW_HOSTS") as raised:
        Rule.parse(f"fine.example,{entry}")
    assert entry in str(raised.value)


@settings(derandomize=True)
@given(st.text("ab1.:*[]/, é-", max_size=12))
def test_any_setting_is_read_or_refused(text):
    try:
        assert len(Rule.parse(text).allowances) == len(text.replace(",", " ").split())
    except InputError as error:
        assert "FARM_ALLOW_HOSTS" in str(error)


def test_a_star_stays_within_one_label():
    assert covers("shop-*-team.vercel.app", "shop-a1b2-team.vercel.app")
    assert not covers("shop-*-team.vercel.app", "shop-x.other-team.vercel.app")
    assert not covers("*.preview.example", "preview.example")
    assert not covers("*.preview.example", "xpreview.example")
