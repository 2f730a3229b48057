"""Lockers: a minimal k3 app at level 3."""

import argparse
import html
import json
import sqlite3
from collections.abc import Callable
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from k3 import Json, Refusal, Verifier, digest, parse

HERE = Path(__file__).parent
MAX_BODY = 1 << 20
MAX_HOLDER = 100
OP = "assignLocker"
PHASES = {f"/k3/ops/{OP}/dry-run": {"dryrun"}, f"/k3/ops/{OP}/execute": {"draft", "confirm", "policy", "direct", "user_op"}}
FILTERS = {"holder": "holder = ?", "name[contains]": "instr(lower(name), lower(?)) > 0"}
SCHEMA = """
CREATE TABLE IF NOT EXISTS lockers (id TEXT PRIMARY KEY, name TEXT, holder TEXT, code TEXT, version INTEGER);
CREATE TABLE IF NOT EXISTS results (key TEXT PRIMARY KEY, result TEXT);
INSERT OR IGNORE INTO lockers VALUES
  ('a1', 'Hall A1', 'Reception', '480213', 1), ('a2', 'Hall A2', 'Sales', '771904', 1), ('b1', 'Cellar B1', 'Facilities', '305518', 1);
"""


def need(claims: Json, permission: str) -> None:
    if claims.get("permissions", {}).get(permission) != "all":
        raise Refusal(403, f"You lack the permission {permission}.", code="forbidden")


def find(db: sqlite3.Connection, locker_id: str) -> Json | None:
    row = db.execute("SELECT * FROM lockers WHERE id = ?", [locker_id]).fetchone()
    return dict(row) if row else None


def list_lockers(db: sqlite3.Connection, query: str) -> Json:
    """There are few lockers, so one page holds them all."""
    filters = [(key, value) for key, value in parse_qsl(query, keep_blank_values=True) if key not in ("limit", "cursor")]
    if any(key not in FILTERS for key, _ in filters):
        raise Refusal(400, "That filter is not declared.")
    where = " AND ".join(["TRUE", *(FILTERS[key] for key, _ in filters)])
    return {"items": [dict(row) for row in db.execute(f"SELECT * FROM lockers WHERE {where}", [value for _, value in filters])]}


def assign(db: sqlite3.Connection, given: Json, base_version: str | None) -> Json:
    """The command, for both phases."""
    locker = find(db, str(given.get("id")))
    if base_version and (not locker or str(locker["version"]) != base_version):
        raise Refusal(409, "The locker has changed.", code="stale")
    if not locker:
        raise Refusal(422, "There is no such locker.", code="not_found", field="id")
    holder = given.get("holder")
    if not isinstance(holder, str) or not 0 < len(holder) <= MAX_HOLDER:
        raise Refusal(422, f"Name a holder, in at most {MAX_HOLDER} characters.", code="invalid", field="holder")
    db.execute("UPDATE lockers SET holder = ?, version = version + 1 WHERE id = ?", [holder, locker["id"]])
    return {
        "ref": "k3://lockers/locker/" + quote(locker["id"], safe=""),
        "summary": f"{locker['name']} goes to {holder}",
        "base": locker,
        "baseVersion": str(locker["version"]),
        "changes": [{"field": "holder", "label": "Holder", "before": locker["holder"], "after": holder}],
    }


def run(db: sqlite3.Connection, claims: Json, given: Json) -> Json:
    """Whatever is not committed here is rolled back when the connection closes."""
    db.execute("BEGIN IMMEDIATE")
    if claims["via"] == "dryrun":
        return {"applied": False, **assign(db, given, None)}
    key = json.dumps([claims["tenant"], claims["sub"], OP, claims["idempotencyKey"]])
    if earlier := db.execute("SELECT result FROM results WHERE key = ?", [key]).fetchone():
        return dict(json.loads(earlier["result"]))
    result = {"applied": True, **assign(db, given, claims.get("baseVersion"))}
    db.execute("INSERT INTO results VALUES (?, ?)", [key, json.dumps(result)])
    db.execute("COMMIT")
    return result


class Lockers(ThreadingHTTPServer):
    def __init__(self, listen: str, countersign: str, database: str) -> None:
        host, _, port = listen.rpartition(":")
        super().__init__((host, int(port)), Handler)
        self.countersign = countersign.rstrip("/")
        self.database = database
        self.verifier = Verifier(self.countersign, "lockers")
        self.manifest: Json = json.loads((HERE / "manifest.json").read_bytes())
        self.manifest["web"]["url"] = f"http://lockers.localhost:{self.server_port}"
        self.page = (HERE / "page.html").read_text("utf-8").replace("{countersign}", html.escape(self.countersign))
        with closing(sqlite3.connect(database)) as db:
            db.executescript(SCHEMA)


class Handler(BaseHTTPRequestHandler):
    server: Lockers

    def do_GET(self) -> None:
        if self.path == "/.well-known/k3-manifest.json":
            self.answer(lambda _: self.server.manifest)
        elif "application/json" in self.headers.get("Accept", ""):
            self.answer(self.read)
        else:
            self.send(200, "text/html; charset=utf-8", self.server.page)

    def do_POST(self) -> None:
        self.answer(self.op)

    def read(self, db: sqlite3.Connection) -> Json:
        need(self.server.verifier.claims(self.headers.get("K3-App-Token", ""), "k3-app+jwt", 401), "locker.read")
        url = urlsplit(self.path)
        if url.path == "/lockers":
            return list_lockers(db, url.query)
        if locker := find(db, unquote(url.path.removeprefix("/lockers/"))):
            return locker
        raise Refusal(404, "There is no such locker.")

    def op(self, db: sqlite3.Connection) -> Json:
        try:
            # Read first: a reply to an unread request may be lost with the connection.
            given = parse(self.rfile.read(max(0, min(int(self.headers.get("Content-Length", 0)), MAX_BODY))))["input"]
            input_digest = digest(given)
        except (ValueError, KeyError, TypeError, RecursionError):
            given = input_digest = None
        if self.path not in PHASES:
            raise Refusal(404, "There is no such op or phase.")
        if not isinstance(given, dict):
            raise Refusal(400, "The body must be JSON with an input, of at most 1 MiB.")
        if "K3-Assertion" not in self.headers:
            raise Refusal(401, "The assertion is missing.")
        claims = self.server.verifier.claims(self.headers["K3-Assertion"], "k3-assertion+jwt", 403)
        if claims.get("op") != OP or claims.get("inputDigest") != input_digest or claims.get("via") not in PHASES[self.path]:
            raise Refusal(403, "The assertion is for another request.")
        if claims["via"] != "dryrun" and not claims.get("idempotencyKey"):
            raise Refusal(403, "The assertion has no idempotency key.")
        need(claims, "locker.assign")
        return run(db, claims, given)

    def answer(self, work: Callable[[sqlite3.Connection], Json]) -> None:
        try:
            with closing(sqlite3.connect(self.server.database, isolation_level=None, timeout=30)) as db:
                db.row_factory = sqlite3.Row
                status, body = 200, work(db)
        except Refusal as refusal:
            status, body = refusal.status, refusal.body
        self.send(status, "application/json", json.dumps(body))

    def send(self, status: int, content_type: str, text: str) -> None:
        home = urlsplit(self.server.countersign)
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(text.encode())))
        self.send_header("Cache-Control", "no-store")
        self.send_header("Content-Security-Policy", f"frame-ancestors {home.scheme}://{home.netloc}")
        self.end_headers()
        self.wfile.write(text.encode())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--listen", default="127.0.0.1:9200")
    parser.add_argument("--countersign", default="http://127.0.0.1:8080", help="Countersign's public URL")
    parser.add_argument("--database", default="lockers.db")
    app = Lockers(**vars(parser.parse_args()))
    print("Lockers is at", app.manifest["web"]["url"], flush=True)
    app.serve_forever()
