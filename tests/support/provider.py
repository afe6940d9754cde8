"""A stand-in for an institution's OpenID Connect provider, on loopback. It vouches for `subject` at once."""

import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

CLIENT, SECRET = "readerstudy", "the client's secret"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        address, issuer = urlsplit(self.path), self.server.issuer
        if address.path == "/authorize":
            self.server.asked = asked = dict(parse_qsl(address.query))
            self.send_response(302)
            self.send_header(
                "Location", f"{asked['redirect_uri']}?{urlencode({'code': 'c', 'state': asked['state']})}"
            )
            self.end_headers()
        elif address.path == "/userinfo":
            self.answer({"sub": self.server.subject, "preferred_username": "reader"})
        else:
            places = {
                "authorization_endpoint": "authorize",
                "token_endpoint": "token",
                "userinfo_endpoint": "userinfo",
            }
            self.answer(
                {name: f"{issuer}/{path}" for name, path in (places | {"jwks_uri": "keys"}).items()}
                | {"issuer": issuer}
            )

    def do_POST(self):
        self.server.sent = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        now = int(time.time())
        claims = {
            "iss": self.server.issuer,
            "aud": CLIENT,
            "sub": self.server.subject,
            "iat": now,
            "exp": now + 60,
        }
        claims |= {name: value for name, value in self.server.asked.items() if name == "nonce"}
        self.answer(
            {
                "access_token": "a",
                "token_type": "Bearer",
                "id_token": jwt.encode(claims, jwt.Key.load(self.server.key, "RS256")),
            }
        )

    def answer(self, document):
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(document).encode())

    def log_message(self, *_):
        pass


@contextmanager
def provider():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.issuer, server.subject = f"http://127.0.0.1:{server.server_port}", "one"
        server.key = rsa.generate_private_key(65537, 2048)
        server.variables = {
            "READERSTUDY_OIDC_ISSUER": server.issuer,
            "READERSTUDY_OIDC_CLIENT_ID": CLIENT,
            "READERSTUDY_OIDC_CLIENT_SECRET": SECRET,
            "READERSTUDY_OIDC_NAME": "Test hospital",
        }
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()
