"""bare_tcp.py NEAR FAR FILE: sends the file over one TCP connection, which is dialled at FAR."""

import socket
import sys
import threading


def receive(server: socket.socket) -> None:
    connection, _ = server.accept()
    room = bytearray(1 << 20)
    with connection:
        while connection.recv_into(room):
            pass


def main() -> None:
    near, far, path = sys.argv[1:]
    with socket.create_server((near, 0)) as server, open(path, "rb") as file:
        threading.Thread(target=receive, args=(server,), daemon=True).start()
        with socket.create_connection((far, server.getsockname()[1])) as connection:
            connection.sendfile(file)
            connection.shutdown(socket.SHUT_WR)
            connection.recv(1)


if __name__ == "__main__":
    main()
