"""usage: gap.py ADDRESS

Ping an address every 2 ms. After TERM and one more answer, print the longest time between two answers.
"""
import signal
import socket
import sys
import time

ECHO_REQUEST = bytes([8, 0, 0xF7, 0xFF, 0, 0, 0, 0])
ECHO_REPLY = 0
IP_HEADER = 20
PAUSE = 0.002

pinger = socket.socket(socket.AF_INET, socket.SOCK_RAW, socket.IPPROTO_ICMP)
pinger.settimeout(PAUSE)


def next_answer():
    while True:
        pinger.sendto(ECHO_REQUEST, (sys.argv[1], 0))
        try:
            if pinger.recv(100)[IP_HEADER] == ECHO_REPLY:
                return time.monotonic()
        except TimeoutError:
            pass


signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
last = next_answer()
print("answered", file=sys.stderr)
longest = 0
ending = False
while not ending:
    ending = signal.SIGTERM in signal.sigpending()
    time.sleep(PAUSE)
    now = next_answer()
    longest = max(longest, now - last)
    last = now
print(f"{longest:.6f}s")
