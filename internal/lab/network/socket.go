//go:build linux

package network

import (
	"encoding/binary"
	"errors"
	"runtime"
	"time"
	"unsafe"

	"github.com/gopacket/gopacket/afpacket"
	"golang.org/x/sys/unix"
)

// An Intake gets a copy of the packets that reach the router.
type Intake interface {
	// next waits for a packet.
	next() (capture, error)
	// dropped counts the packets that found no room.
	dropped() int
}

// A capture is a packet as it reached the router.
type capture struct {
	Packet
	index int // of the interface where it came in
	sent  time.Time
}

// ipv4 is the number of that protocol, in network byte order.
var ipv4 = binary.NativeEndian.Uint16(binary.BigEndian.AppendUint16(nil, unix.ETH_P_IP))

// frameSize has room for a packet of 1500 bytes, and the kernel's notes on it.
const frameSize = 2048

// A ringIntake holds far more packets than an ordinary user's socket may.
type ringIntake struct{ *afpacket.TPacket }

// OpenIntake makes room for some thousands of packets. The kernel takes many
// milliseconds over it, which may be spent on something else.
func OpenIntake(packets int) (Intake, error) {
	const framesInBlock = 64
	ring, err := afpacket.NewTPacket(afpacket.SocketDgram, afpacket.OptProtocol(unix.ETH_P_IP),
		afpacket.TPacketVersion2, // version 3 holds packets back, to hand them over in blocks
		afpacket.OptFrameSize(frameSize), afpacket.OptBlockSize(frameSize*framesInBlock), afpacket.OptNumBlocks(packets/framesInBlock))
	return ringIntake{ring}, err
}

func (r ringIntake) next() (capture, error) {
	data, info, err := r.ReadPacketData()
	// The kernel's stamp is by the wall clock, which may be set, so only its age is used.
	now := time.Now()
	return capture{data, info.InterfaceIndex, now.Add(-max(0, now.Sub(info.Timestamp)))}, err
}

func (r ringIntake) dropped() int {
	statistics, _, _ := r.SocketStats() // it fails only on a closed socket
	return int(statistics.Drops())
}

// largestBuffer is what a socket asks for. The kernel grants what it can.
const largestBuffer = 64 << 20

// A packetSocket hands packets to the hosts. It can be an Intake too.
type packetSocket int

func openPacketSocket() (packetSocket, error) {
	fd, err := unix.Socket(unix.AF_PACKET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	return packetSocket(fd), unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_RCVBUF, largestBuffer)
}

// takeBroadcasts lets in what is sent to the local network, or to 224.0.0.0 and above.
func (s packetSocket) takeBroadcasts(lan lan) error {
	const destination, firstMulticast = 16, 224 << 24
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: destination},
		{Code: unix.BPF_JMP | unix.BPF_JGE, K: firstMulticast, Jt: 1},
		{Code: unix.BPF_JMP | unix.BPF_JEQ, K: binary.BigEndian.Uint32(lan.broadcast.AsSlice()), Jf: 1},
		{Code: unix.BPF_RET, K: frameSize},
		{Code: unix.BPF_RET, K: 0},
	}
	return errors.Join(
		unix.SetsockoptSockFprog(int(s), unix.SOL_SOCKET, unix.SO_ATTACH_FILTER, &unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}),
		unix.Bind(int(s), &unix.SockaddrLinklayer{Protocol: ipv4}),
	)
}

func (s packetSocket) next() (capture, error) {
	packet := make(Packet, frameSize)
	size, from, err := unix.Recvfrom(int(s), packet, 0)
	if err != nil {
		return capture{}, err
	}
	return capture{packet[:size], from.(*unix.SockaddrLinklayer).Ifindex, time.Now()}, nil
}

func (s packetSocket) dropped() int {
	statistics, _ := unix.GetsockoptTpacketStats(int(s), unix.SOL_PACKET, unix.PACKET_STATISTICS) // as above
	return int(statistics.Drops)
}

// send returns once the host's kernel has dealt with the packet.
func (s packetSocket) send(to Host, packet Packet) error {
	address := &unix.SockaddrLinklayer{Protocol: ipv4, Ifindex: to.port(), Halen: uint8(len(to.mac()))}
	copy(address.Addr[:], to.mac())
	return unix.Sendto(int(s), packet, 0, address)
}

// stopOffloading is "ethtool -K eth0 tx off". The kernel then sums and splits
// packets itself, where it would leave both to the network card.
func stopOffloading() error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	setting := struct{ command, value uint32 }{unix.ETHTOOL_STXCSUM, 0}
	var request struct {
		name [unix.IFNAMSIZ]byte
		data unsafe.Pointer
		_    [16]byte
	}
	copy(request.name[:], "eth0")
	request.data = unsafe.Pointer(&setting)
	_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), unix.SIOCETHTOOL, uintptr(unsafe.Pointer(&request)))
	runtime.KeepAlive(&setting)
	if errno != 0 {
		return errno
	}
	return nil
}
