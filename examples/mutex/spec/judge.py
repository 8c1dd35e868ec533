"""No two hosts are inside at once, by the lab's clock. The last line printed is what the student reads."""
import json
import statistics
import sys

header, *events = map(json.loads, open("out/trace.jsonl"))
inside, entered, stays, crashed = None, 0, [], set()
for event in events:
    host, line = event["node"], event.get("line")
    if event["event"] == "crash":
        crashed.add(host)
        if inside == host:
            inside = None
    if event["event"] != "print" or host in crashed:
        continue
    if line == "enter":
        if inside:
            sys.exit(f"{host} entered at {event['time']:.3f} s, while {inside} was inside")
        inside, entered = host, event["time"]
    elif line == "leave" and inside == host:
        inside = None
        stays.append(event["time"] - entered)
if not stays or statistics.median(stays) < 0.1:
    sys.exit("the hosts did not stay inside for 0.2 s")
