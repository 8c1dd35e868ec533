#!/usr/bin/env python3
"""The mistake: a receive ignores the stamp."""
import socket
import time

nodes, port, me = open("nodes").read().split(), int(open("port").read()), socket.gethostname()
peers = [node for node in nodes if node != me]
listener = socket.create_server(("", port))


def connect(peer):
    while True:
        try:
            return socket.create_connection((peer, port))
        except ConnectionRefusedError:  # the peer has yet to start
            time.sleep(0.1)


clock = 0
for _ in range(5 * (nodes.index(me) + 1)):
    clock += 1
    print("local", clock)
for _ in range(2):
    for peer in peers:
        clock += 1
        print("send", peer, clock)
        with connect(peer) as connection:
            connection.sendall(f"{me} {clock}\n".encode())
    for _ in peers:
        with listener.accept()[0] as connection:
            sender, stamp = connection.makefile().readline().split()
        clock += 1
        print("receive", sender, stamp, clock)
