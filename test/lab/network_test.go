//go:build linux

package lab

import (
	"slices"
	"testing"

	"ringcat/internal/study/trace"
	"ringcat/test/rig"
)

// onEveryNetwork runs a Python program on the hosts a, b and c, as each user,
// with the kernel carrying the packets and then with the lab's switch.
func onEveryNetwork(t *testing.T, program, output string, options ...string) {
	t.Parallel()
	rig.Need(t, python)
	forEachUser(t, func(t *testing.T, ringlab ...string) {
		for _, carrier := range []string{"--delay=0", "--trace=trace"} {
			dir := ringDir(t, "a", "b", "c")
			rig.Write(t, dir, "host.py", prelude, "me = socket.gethostname()", program)
			command := slices.Concat(ringlab, []string{"run", "--timeout=100", carrier}, options, []string{python, "host.py"})
			want(t, carrier, sorted(wantStatus(t, rig.Start(t, dir, command...), 0).Out()), output)
		}
	})
}

func TestDefaultRouteLeadsNowhere(t *testing.T) {
	onEveryNetwork(t, `
import errno
udp = socket.socket(type=socket.SOCK_DGRAM); udp.connect(("192.0.2.1", 9))
print(udp.getsockname()[0], errno.errorcode[socket.socket().connect_ex(("192.0.2.1", 9))])`,
		"a: 10.77.0.1 ENETUNREACH\nb: 10.77.0.2 ENETUNREACH\nc: 10.77.0.3 ENETUNREACH\n")
}

func TestBroadcastAndMulticast(t *testing.T) {
	onEveryNetwork(t, `
udp = socket.socket(type=socket.SOCK_DGRAM); udp.bind(("", 5000))
if me == "a":
    udp.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1); wait("b"); wait("c")
    for address in "239.1.1.1", "10.77.0.255", "255.255.255.255":
        udp.sendto(address.encode().ljust(3000), (address, 5000))
else:
    if me == "b": udp.setsockopt(socket.IPPROTO_IP, socket.IP_ADD_MEMBERSHIP, socket.inet_aton("239.1.1.1") + bytes(4))
    tell(me)
    for _ in range(3 if me == "b" else 2): print(udp.recv(9999).decode().strip())`,
		"b: 10.77.0.255\nb: 239.1.1.1\nb: 255.255.255.255\nc: 10.77.0.255\nc: 255.255.255.255\n")
}

// floating lets a and b answer with their names at an address that they may take.
const floating = `
import subprocess, threading
os.environ["PATH"] += ":/usr/sbin:/sbin"
def address(verb): subprocess.run(["ip", "address", verb, "10.77.0.100/16", "dev", "eth0"], check=True)
def serve(server):
    while True: server.accept()[0].send(me.encode())
def reaches(holder):
    while True:
        try:
            if socket.create_connection(("10.77.0.100", 5000), 1).recv(9).decode() == holder: break
        except OSError: pass
        time.sleep(0.01)
    print("reached", holder)
threading.Thread(target=serve, args=[socket.create_server(("", 5000))], daemon=True).start()
`

func TestFloatingAddressMoves(t *testing.T) {
	onEveryNetwork(t, floating+`
if me == "a": address("add")
if me == "b": wait("1"); address("add"); wait("2"); address("del")
if me == "c": reaches("a"); tell("1"); reaches("b"); tell("2"); reaches("a"); tell("done")
wait("done")`, "c: reached a\nc: reached a\nc: reached b\n")
}

func TestEachSideOfAPartitionReachesItsOwnHolder(t *testing.T) {
	onEveryNetwork(t, floating+`
if me == "a": address("add"); tell("1")
if me == "b": wait("1"); address("add"); tell("2")
if me == "c": wait("2"); reaches("a"); tell("done")
wait("done")`, "c: reached a\n", "--partition=b")
}

func TestHungHostStandsStill(t *testing.T) {
	t.Parallel()
	const script = `[ $(hostname) = a ] || { sleep 0.5; echo awake; }`
	dir := ringDir(t, "a", "b")
	ringlab(t, dir, 0, "run", "--hang", "b@0-1.5", "--trace", "trace", "sh", "-c", script)
	events := readTrace(t, dir).Events
	awake := slices.IndexFunc(events, func(e trace.Event) bool { return e.Line == "awake" })
	if awake < 0 || events[awake].Time < 1.5 {
		t.Errorf("want the line after the hang: %v", events)
	}
}
