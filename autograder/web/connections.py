"""The HTTP server, set up for a deadline rush."""

import socket
from typing import Any

from waitress.channel import HTTPChannel
from waitress.server import create_server

from fitgrade.autograder.web.app import MAX_REQUEST_BYTES


class _Channel(HTTPChannel):
    """Waitress 3.1 polls an idle connection once more after closing it. A new connection that
    has taken its descriptor by then would be reset.
    """

    def writable(self) -> bool:
        return self.socket is not None and super().writable()


def http_server(app: Any, listener: socket.socket) -> Any:
    server: Any = create_server(
        app,
        sockets=[listener],
        threads=16,
        connection_limit=800,
        asyncore_use_poll=True,  # select fails past 1,024 descriptors
        channel_timeout=30,
        max_request_body_size=2 * MAX_REQUEST_BYTES,  # below this, our own page explains
        clear_untrusted_proxy_headers=False,  # none is trusted, but a preview looks for them
        ident="fitgrade",
    )
    server.channel_class = _Channel
    return server
