import socket
from contextlib import closing
from wsgiref.simple_server import demo_app

from fitgrade.autograder.web.connections import http_server


def test_a_connection_that_arrives_as_an_idle_one_is_closed_stays_open():
    listener = socket.create_server(("127.0.0.1", 0))
    with closing(http_server(demo_app, listener)) as server, socket.socket() as idle:

        def turn():
            server.asyncore.loop(1, server.adj.asyncore_use_poll, server._map, count=1)

        idle.connect(listener.getsockname())
        turn()
        (channel,) = server.active_channels.values()
        with socket.create_connection(listener.getsockname()) as new:
            channel.last_activity = server.next_channel_cleanup = 0
            turn()
            assert new.getsockname() in [each.addr for each in server.active_channels.values()]
        server.task_dispatcher.shutdown()
