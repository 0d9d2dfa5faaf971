"""Carries the gateway's port into a container with no network. Standalone: it runs in one."""

import asyncio
import contextlib
import sys


async def _copy(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
    with contextlib.suppress(OSError):
        while chunk := await source.read(1 << 16):
            sink.write(chunk)
            await sink.drain()
        sink.write_eof()


async def _serve(port: str, socket: str) -> None:
    async def connect(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        gateway_reader, gateway_writer = await asyncio.open_unix_connection(socket)
        await asyncio.gather(_copy(reader, gateway_writer), _copy(gateway_reader, writer))
        writer.close()
        gateway_writer.close()

    server = await asyncio.start_server(connect, "127.0.0.1", int(port))
    print("ready", flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(_serve(*sys.argv[1:]))
