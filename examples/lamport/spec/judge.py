"""usage: judge.py rules|stamps. The last line printed is what the student reads."""
import json
import sys

header, *events = map(json.loads, open("out/trace.jsonl"))
printed = {host: [line.split() for line in open(f"out/{host}/stdout")] for host in header["nodes"]}


def rules(host):
    """Each printed clock follows from the one before it."""
    clock = 0
    for words in printed[host]:
        clock = 1 + (max(clock, int(words[2])) if words[0] == "receive" else clock)
        if int(words[-1]) != clock:
            sys.exit(f"{host} printed '{' '.join(words)}', but its clock should be {clock}")


def stamps(host):
    """What a host says that it sent and received is what crossed the network."""
    for kind in "send", "receive":
        said = sorted((words[1], words[2]) for words in printed[host] if words[0] == kind)
        seen = sorted((e["peer"], e["line"].split()[-1]) for e in events if (e["node"], e["event"]) == (host, kind) and e.get("line"))
        if said != seen:
            sys.exit(f"{host} printed the {kind}s {said}, but the network saw {seen}")


for name in printed:
    try:
        {"rules": rules, "stamps": stamps}[sys.argv[1]](name)
    except (IndexError, ValueError):
        sys.exit(f"{name} printed a line in no form of the assignment's")
