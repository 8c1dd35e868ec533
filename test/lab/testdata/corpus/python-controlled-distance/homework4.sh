#!/usr/bin/env python3
"""Hirschberg and Sinclair's algorithm."""
from peer import ME, NEXT, PREVIOUS, number, receive, save, send

NEIGHBOUR = {"forward": NEXT, "backward": PREVIOUS}
REVERSE = {"forward": "backward", "backward": "forward"}


def open_stage():
    for way in NEIGHBOUR:
        send(NEIGHBOUR[way], f"FORTH {ME} {2 ** (stage - 1)} {way}")


state, stage, backs = "candidate", 1, 0
open_stage()
while True:
    word, name, left, way = receive().split()
    if word == "NOTIFY":
        if name != ME:
            save(name)
            send(NEXT, f"NOTIFY {name} 0 forward")
        break
    if word == "BACK" and name != ME:
        send(NEIGHBOUR[way], f"BACK {name} 0 {way}")
    elif word == "BACK":
        backs += 1
        if backs == 2 and state == "candidate":
            stage, backs = stage + 1, 0
            open_stage()
    elif name == ME and state == "candidate":
        state = "leader"
        save(ME, "the new")
        send(NEXT, f"NOTIFY {ME} 0 forward")
    elif number(name) > number(ME):
        state = "defeated"
        if left == "1":
            send(NEIGHBOUR[REVERSE[way]], f"BACK {name} 0 {REVERSE[way]}")
        else:
            send(NEIGHBOUR[way], f"FORTH {name} {int(left) - 1} {way}")
