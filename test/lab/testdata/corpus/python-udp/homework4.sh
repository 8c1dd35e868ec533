#!/usr/bin/env python3
"""Every node tells every other its name over UDP, until it is thanked."""
import socket

nodes = open("nodes").read().split()
port = int(open("port").read())
me = socket.getfqdn()
sock = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
sock.bind((socket.gethostname(), port))
sock.settimeout(0.2)

heard, thanked_by = {me}, {me}
while len(heard) < len(nodes) or len(thanked_by) < len(nodes):
    try:
        word, name = sock.recv(1000).decode().split()
    except socket.timeout:
        for name in set(nodes) - thanked_by:
            sock.sendto(f"hello {me}".encode(), (name, port))
        continue
    if word == "hello":
        heard.add(name)
        sock.sendto(f"thanks {me}".encode(), (name, port))
    else:
        thanked_by.add(name)

winner = max(heard, key=lambda name: int(name.split(".")[0][4:]))
with open(f"{me}.state", "w") as state:
    print("I am the coordinator" if winner == me else f"Coordinator: {winner}", file=state)
