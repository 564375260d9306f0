"""Serves the page on loopback. Every address starts with a secret token, so no other site or user can reach it."""

import contextlib
import logging
import secrets
import socket
import threading
import webbrowser
from collections.abc import Iterator
from pathlib import Path

from flask import Flask, Response, abort, request
from werkzeug.serving import BaseWSGIServer, make_server

from grader.errors import UserError
from grader.gradebook import store
from grader.gradebook.deciding import whoami
from grader.review import actions, pages
from grader.review.desk import Desk
from grader.text import harmless

HOST = "127.0.0.1"
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src data:; connect-src 'self'; frame-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)


def application(desk: Desk, token: str) -> Flask:
    app = Flask(__name__, static_url_path=f"/{token}/static")
    app.config.update(TRUSTED_HOSTS=[HOST, "localhost"], MAX_CONTENT_LENGTH=4 << 20, MAX_FORM_PARTS=50_000)
    app.extensions["desk"] = desk
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True}
    for blueprint in (pages.routes, actions.routes):
        app.register_blueprint(blueprint, url_prefix=f"/{token}")

    @app.before_request
    def guard() -> None:
        if not secrets.compare_digest(request.path.split("/")[1].encode(errors="replace"), token.encode()):
            abort(403, "Open the whole address that `rlgrade review` printed. It is new each time.")

    @app.after_request
    def headers(response: Response) -> Response:
        response.headers.setdefault("Content-Security-Policy", POLICY)
        response.headers.setdefault("Cache-Control", "no-store")
        response.headers.update({"Referrer-Policy": "no-referrer", "X-Content-Type-Options": "nosniff"})
        return response

    return app


@contextlib.contextmanager
def listening(folder: Path, port: int = 0, marker: str | None = None) -> Iterator[tuple[BaseWSGIServer, str]]:
    with store.opened(folder):
        pass
    logging.getLogger("werkzeug").setLevel(logging.ERROR)  # its log of requests would show the token
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        raise UserError(f"Cannot use port {port}: {error.strerror}. Leave out --port to take a free one.") from None
    token = secrets.token_urlsafe(24)
    with (
        listener,
        contextlib.closing(Desk(folder, marker or whoami())) as desk,
        make_server(HOST, port, application(desk, token), threaded=True, fd=listener.fileno()) as server,
    ):
        yield server, f"http://{HOST}:{listener.getsockname()[1]}/{token}/"


def serve(folder: Path, port: int, marker: str | None, browser: bool) -> None:
    with listening(folder, port, marker) as (server, address):
        print(f"{harmless(f'Reviewing {folder}')} at\n\n    {address}\n\nPress Ctrl-C to stop.", flush=True)
        if browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        server.serve_forever()
