"""What the Python elections share: the ring, lines over TCP, and the snapshot."""
import os
import queue
import re
import socket
import sys
import threading
import time

START = time.monotonic()
WAIT = float(os.environ.get("WAIT", 5))  # for a node that does not listen
DEADLINE = START + float(os.environ.get("DEADLINE", 60))

NODES = open("nodes").read().split()
PORT = int(open("port").read())
ME = socket.getfqdn()
NEXT = NODES[(NODES.index(ME) + 1) % len(NODES)]
PREVIOUS = NODES[NODES.index(ME) - 1]

inbox = queue.Queue()


def number(name):
    return int(re.search(r"\d+", name).group())


def serve(listener):
    while True:
        caller, _ = listener.accept()
        with caller, caller.makefile() as lines:
            inbox.put(lines.readline().strip())


threading.Thread(target=serve, args=(socket.create_server(("", PORT)),), daemon=True).start()


def receive(until=DEADLINE):
    """Return the next line, or None at the time until. Give up at the deadline."""
    try:
        return inbox.get(timeout=max(0, min(until, DEADLINE) - time.monotonic()))
    except queue.Empty:
        if time.monotonic() >= DEADLINE:
            sys.exit("gives up")
        return None


def send(host, line, until=START + WAIT):
    """Try to deliver a line, at least once. Return whether the host took it."""
    while True:
        try:
            with socket.create_connection((host, PORT), timeout=1) as connection:
                connection.settimeout(None)
                connection.sendall(f"{line}\n".encode())
                connection.recv(1)  # the receiver closes once it has the line
                return True
        except OSError:
            if time.monotonic() >= until:
                return False
            time.sleep(0.1)


def save(coordinator, sentence="now the", **lines):
    with open(f"{ME}.snapshot", "w") as snapshot:
        for key, line in lines.items():
            print(f'{key}="{line}"', file=snapshot)
        print(f'coordinator={coordinator}\nhostname={socket.gethostname()}\ntime="{time.ctime()}"', file=snapshot)
    print(f"{coordinator} is {sentence} coordinator.", flush=True)
