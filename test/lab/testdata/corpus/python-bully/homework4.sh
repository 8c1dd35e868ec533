#!/usr/bin/env python3
"""Bully, where the claimant needs the votes of a majority."""
import threading

from peer import DEADLINE, ME, NODES, START, WAIT, number, receive, save, send

better = [host for host in NODES if number(host) > number(ME)]
worse = [host for host in NODES if number(host) < number(ME)]
votes = set()
voted = False


def tell(hosts, word):
    senders = [threading.Thread(target=send, args=(host, f"{word} {ME}"), daemon=True) for host in hosts]
    for sender in senders:
        sender.start()
    return senders


tell(better, "ELECTION")
claim_at = START + WAIT + 1 if better else START
while 2 * len(votes) <= len(NODES):
    word, sender = (receive(claim_at) or "TIMEOUT -").split()
    if word == "ELECTION":
        tell([sender], "OK")
        continue
    claim_at = DEADLINE
    if word == "TIMEOUT" and not voted:
        voted = True
        votes.add(ME)
        tell(worse, "CLAIM")
    elif word == "CLAIM" and not voted:
        voted = True
        tell([sender], "VOTE")
    elif word == "VOTE":
        votes.add(sender)
    elif word == "COORDINATOR":
        save(sender)
        break
else:
    save(ME, "the new")
    for thread in tell(worse, "COORDINATOR"):
        thread.join()
