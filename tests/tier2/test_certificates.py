"""HTTPS to a server on loopback whose certificate comes from an authority that the test makes."""

import http.server
import os
import socket
import ssl
import subprocess
import threading

import pytest

WIKIMILL = os.environ.get("WIKIMILL", "wikimill")


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    directory = tmp_path_factory.mktemp("keys")
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2"
    for arguments in [
        "-subj /CN=authority -keyout authority.key -out authority.pem",
        "-subj /CN=stranger -keyout stranger.key -out stranger.pem",
        "-subj /CN=marked -keyout marked.key -out marked.pem -addext subjectAltName=IP:127.0.0.1",
        (
            "-subj /CN=plain -keyout plain.key -out plain.pem "
            "-addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1"
        ),
        (
            "-subj /CN=server -keyout server.key -out server.pem -CA authority.pem -CAkey authority.key "
            "-addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1,DNS:wiki.test"
        ),
    ]:
        subprocess.run(f"{request} {arguments}".split(), cwd=directory, check=True, capture_output=True)
    return directory


@pytest.fixture
def port(keys, request):
    """A stream that has ended. It is also a proxy that answers for wiki.test itself, and redirects to it."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    name = getattr(request, "param", "server")
    context.load_cert_chain(keys / f"{name}.pem", keys / f"{name}.key")

    class Handler(http.server.BaseHTTPRequestHandler):
        def setup(self):
            if self.request.recv(1, socket.MSG_PEEK) == b"\x16":
                self.request = context.wrap_socket(self.request, server_side=True)
            super().setup()

        def do_CONNECT(self):
            self.send_response(200)
            self.end_headers()
            Handler(self.request, self.client_address, self.server)

        def do_GET(self):
            self.send_response(204 if isinstance(self.request, ssl.SSLSocket) else 301)
            self.send_header("Location", "https://wiki.test/")
            self.end_headers()

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_port
        server.shutdown()


def follow(directory, url, **variables):
    kept = {name: value for name, value in os.environ.items() if not name.upper().endswith("_PROXY")}
    kept.pop("SSL_CERT_DIR", None)
    usage = '{"wiki":"enwiki","page":1,"usages":["Q1#X"]}'
    subprocess.run([WIKIMILL, "usage", "set", directory], input=usage, text=True, check=True)
    command = [WIKIMILL, "dispatch", directory, "--follow", url]
    return subprocess.run(command, env=kept | variables, capture_output=True, text=True, timeout=60, check=False)


def test_only_the_named_certificates_are_trusted(keys, port, tmp_path):
    url = f"https://127.0.0.1:{port}/"
    trusted = follow(tmp_path / "wikis", url, SSL_CERT_FILE=str(keys / "authority.pem"))
    assert trusted.returncode == 0, trusted.stderr
    for file, cause in [("stranger.pem", "UnknownIssuer"), ("absent.pem", "no certificate")]:
        refused = follow(tmp_path / "wikis", url, SSL_CERT_FILE=str(keys / file))
        assert refused.returncode == 1
        assert cause in refused.stderr
        assert "SSL_CERT_FILE" in refused.stderr


@pytest.mark.parametrize(("port", "name", "code"), [("marked", "marked", 1), ("plain", "plain", 0)], indirect=["port"])
def test_the_advice_for_a_self_signed_certificate_works(keys, port, name, code, tmp_path):
    done = follow(tmp_path / "wikis", f"https://127.0.0.1:{port}/", SSL_CERT_FILE=str(keys / f"{name}.pem"))
    assert (done.returncode, "basicConstraints=CA:FALSE" in done.stderr) == (code, code == 1), done.stderr


def test_a_redirect_to_https_goes_through_the_proxy_for_https(keys, port, tmp_path):
    here = f"http://127.0.0.1:{port}"
    done = follow(tmp_path / "wikis", here, HTTPS_PROXY=here, SSL_CERT_FILE=str(keys / "authority.pem"))
    assert done.returncode == 0, done.stderr
