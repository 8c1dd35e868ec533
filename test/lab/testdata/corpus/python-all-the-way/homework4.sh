#!/usr/bin/env python3
"""Every id goes all the way round. The first node wakes the others."""
from peer import DEADLINE, ME, NEXT, NODES, number, receive, save, send

seen = {ME}
size = None
awake = ME == NODES[0]
if awake:
    send(NEXT, f"{ME} 1", DEADLINE)
while len(seen) != size:
    name, hops = receive().split()
    if not awake:
        awake = True
        send(NEXT, f"{ME} 1", DEADLINE)
    if name == ME:
        size = int(hops)
        continue
    seen.add(name)
    send(NEXT, f"{name} {int(hops) + 1}", DEADLINE)
save(max(seen, key=number))
