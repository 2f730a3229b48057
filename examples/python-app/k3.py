"""Tokens and the input digest of the k3 protocol."""

import base64
import hashlib
import json
import math
import threading
import time
import urllib.request
from dataclasses import dataclass
from typing import Any

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

Json = dict[str, Any]

LEEWAY = 30
REFETCH_AFTER = 5
KEYS_LAST = 300


class Refusal(Exception):
    """An answer which says that nothing was written."""

    def __init__(self, status: int, message: str, **issue: str) -> None:
        self.status = status
        self.body: Json = {"error": message}
        if issue:
            self.body["issues"] = [{"message": message, **issue}]


@dataclass
class Number:
    """A JSON number as it was written."""

    text: str


def parse(body: bytes) -> Any:
    return json.loads(body, parse_int=Number, parse_float=Number)


ESCAPES = {ord(c): f"\\u{ord(c):04x}" for c in "<>&\u2028\u2029"}


def canonical(value: object) -> str:
    if isinstance(value, Number):
        return value.text
    if isinstance(value, list):
        return "[" + ",".join(map(canonical, value)) + "]"
    if isinstance(value, dict):
        return "{" + ",".join(f"{canonical(key)}:{canonical(value[key])}" for key in sorted(value)) + "}"
    return json.dumps(value, ensure_ascii=False).translate(ESCAPES)


def digest(value: object) -> str:
    return "sha256:" + hashlib.sha256(canonical(value).encode()).hexdigest()


def unbase64(text: str) -> bytes:
    return base64.urlsafe_b64decode(text + "=" * (-len(text) % 4))


class Verifier:
    """Checks the tokens that one Countersign makes for one app."""

    def __init__(self, countersign: str, app: str) -> None:
        self.keys_url = countersign + "/.well-known/k3-jwks.json"
        self.app = app
        self.keys: dict[str, str] = {}
        self.tried = self.fetched = -math.inf
        self.lock = threading.Lock()

    def key(self, kid: str) -> Ed25519PublicKey:
        with self.lock:
            now = time.monotonic()
            if now - self.fetched > KEYS_LAST:
                self.keys = {}
            if kid not in self.keys and now - self.tried >= REFETCH_AFTER:
                self.tried = now
                with urllib.request.urlopen(self.keys_url, timeout=5) as reply:
                    self.keys = {key["kid"]: key["x"] for key in json.load(reply)["keys"]}
                self.fetched = now
            return Ed25519PublicKey.from_public_bytes(unbase64(self.keys[kid]))

    def claims(self, token: str, kind: str, status: int) -> Json:
        """Returns the claims of an acceptable token, or refuses it with the status."""
        try:
            head, body, signature = token.split(".")
            header = json.loads(unbase64(head))
            self.key(header["kid"]).verify(unbase64(signature), f"{head}.{body}".encode())
            claims: Json = json.loads(unbase64(body))
            audience = [claims["aud"]] if isinstance(claims["aud"], str) else claims["aud"]
            if (
                header["alg"] == "EdDSA"
                and header["typ"].lower() == kind
                and claims.get("nbf", 0) - LEEWAY <= time.time() <= claims["exp"] + LEEWAY
                and self.app in audience
                and claims["tenant"]
                and claims["sub"]
                and not claims["sub"].startswith("app:")
            ):
                return claims
        except OSError as error:
            raise Refusal(status, "Countersign's keys cannot be fetched.") from error
        except (ValueError, KeyError, TypeError, InvalidSignature):
            pass
        raise Refusal(status, "The token is not acceptable.")
