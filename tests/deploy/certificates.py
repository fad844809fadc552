"""A certificate for 127.0.0.1 that is its own authority."""

import subprocess


def certificate(folder):
    pem, key = folder / "tls.crt", folder / "tls.key"
    request = "openssl req -x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*request.split(), *names, "-out", pem, "-keyout", key], check=True, capture_output=True)
    return pem, key
