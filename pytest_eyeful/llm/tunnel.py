"""A connection from a reviewer to a host that it was granted."""

import base64
import http.client
import selectors
import socket
import urllib.request
from urllib.parse import unquote, urlsplit

_CONNECT_SECONDS = 20


def connect(host: str, port: int) -> socket.socket:
    """Through the user's HTTPS proxy, if one applies to this host."""
    proxies = urllib.request.getproxies()
    address = proxies.get("https") or proxies.get("all")
    if not address or urllib.request.proxy_bypass(f"{host}:{port}"):
        return socket.create_connection((host, port), timeout=_CONNECT_SECONDS)
    proxy = urlsplit(address if "://" in address else f"http://{address}")
    if proxy.scheme != "http" or not proxy.hostname:
        raise OSError(f"hosts= needs an http:// proxy in HTTPS_PROXY, not {proxy.scheme}://")
    headers = {}
    if proxy.username:
        login = unquote(f"{proxy.username}:{proxy.password or ''}")
        headers["Proxy-Authorization"] = f"Basic {base64.b64encode(login.encode()).decode()}"
    connection = http.client.HTTPConnection(proxy.hostname, proxy.port, timeout=_CONNECT_SECONDS)
    connection.set_tunnel(host, port, headers)
    try:
        connection.connect()
    except http.client.HTTPException as error:
        raise OSError(f"the proxy answered {error!r}") from None
    return connection.sock


def splice(near: socket.socket, far: socket.socket) -> None:
    with selectors.PollSelector() as ends:
        ends.register(near, selectors.EVENT_READ, (near, far))
        ends.register(far, selectors.EVENT_READ, (far, near))
        while True:
            for key, _ in ends.select():
                source, sink = key.data
                if not (chunk := source.recv(1 << 16)):
                    return
                sink.sendall(chunk)
