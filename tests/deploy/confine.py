"""Become a container's process: confine.py UID PROFILE COMMAND...

It takes the user (if it is root), gives up new privileges, loads the seccomp profile unless that is "",
and executes the command.
"""

import ctypes
import json
import os
import sys
from pathlib import Path

PR_SET_NO_NEW_PRIVS = 38
SCMP_ACT_ERRNO, SCMP_ACT_ALLOW, SCMP_CMP_EQ = 0x00050000, 0x7FFF0000, 4


class Comparison(ctypes.Structure):
    _fields_ = [
        ("index", ctypes.c_uint),
        ("op", ctypes.c_int),
        ("value", ctypes.c_uint64),
        ("second_value", ctypes.c_uint64),
    ]


def load(profile):
    """As runc does, with libseccomp, passing over the names that it does not know."""
    seccomp = ctypes.CDLL("libseccomp.so.2")
    seccomp.seccomp_init.restype = ctypes.c_void_p
    assert profile["defaultAction"] == "SCMP_ACT_ERRNO"
    rules = ctypes.c_void_p(seccomp.seccomp_init(SCMP_ACT_ERRNO | profile["defaultErrnoRet"]))
    for rule in profile["syscalls"]:
        given = rule.get("args", [])
        assert rule["action"] == "SCMP_ACT_ALLOW" and all(arg["op"] == "SCMP_CMP_EQ" for arg in given)
        args = (Comparison * len(given))(*((arg["index"], SCMP_CMP_EQ, arg["value"]) for arg in given))
        for name in rule["names"]:
            if (number := seccomp.seccomp_syscall_resolve_name(name.encode())) != -1:
                assert seccomp.seccomp_rule_add_array(rules, SCMP_ACT_ALLOW, number, len(args), args) == 0
    assert seccomp.seccomp_load(rules) == 0


def main(uid, profile, *command):
    if profile:
        load(json.loads(Path(profile).read_text()))
    assert ctypes.CDLL(None).prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0
    if os.geteuid() == 0:
        os.setgroups([])
        os.setgid(int(uid))
        os.setuid(int(uid))
    os.execvp(command[0], command)


if __name__ == "__main__":
    main(*sys.argv[1:])
