#!/usr/bin/env python3
"""The assignment's ring, with the rules for absent and crashed nodes."""
import sys
import time

from peer import ME, NODES, START, WAIT, number, receive, save, send

REPEAT = 1


def forward(letter, names):
    """Send a line to the first node that takes it. The initiator is the last resort."""
    onward = NODES if letter == "E" else names
    for host in onward[onward.index(ME) + 1:] + names[:1]:
        if send(host, f"{letter} [{', '.join(names)}]", START + WAIT):
            return


def parse(line):
    return line[:1], line[3:-1].replace(",", " ").split()


received = None  # the E that this node joined
sent = None
repeat_at = START + WAIT
line = "E []" if ME == NODES[0] else receive(repeat_at)
while True:
    letter, names = parse(line or "")
    before = sent
    if line is None and sent is None:
        any(send(host, "E []") for host in NODES)
    elif line is None:
        forward(*sent)
    elif letter == "E" and ME not in names and received is None:
        received, sent = line, ("E", names + [ME])
    elif letter == "E" and names[:1] == [ME] and sent[0] == "E":
        if 2 * len(names) <= len(NODES):
            sys.exit("no majority")
        save(max(names, key=number), "the new", E=line, C="C" + line[1:])
        sent = ("C", names)
    elif letter == "C" and names[0] == ME:
        break
    elif letter == "C":
        save(max(names, key=number), E=received, C=line)
        forward("C", names)
        break
    if sent != before:
        forward(*sent)
    if line is None or sent != before:
        repeat_at = max(START + WAIT, time.monotonic() + REPEAT)
    line = receive(repeat_at)
