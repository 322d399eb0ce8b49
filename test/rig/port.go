package rig

import (
	"fmt"
	"math/rand/v2"
	"net"
	"testing"
)

// port is a TCP port that no other rig on this machine takes, even while nothing listens on it.
type port struct {
	number int
	claim  net.PacketConn // the UDP port of the same number, held as a lock that ends with its process
}

func loopback(port int) string { return fmt.Sprint("127.0.0.1:", port) }

// reservePort picks below the ephemeral range, so that neither an outgoing
// connection nor a listener on port 0 takes the port while the gateway restarts.
func reservePort() (p *port, err error) {
	for range 100 {
		p, err = claimPort(20000 + rand.IntN(12000))
		if err == nil {
			return p, nil
		}
	}
	return nil, fmt.Errorf("no free port: %w", err)
}

func claimPort(number int) (*port, error) {
	claim, err := net.ListenPacket("udp", loopback(number))
	if err != nil {
		return nil, err
	}
	probe, err := net.Listen("tcp", loopback(number))
	if err != nil {
		claim.Close()
		return nil, err
	}
	probe.Close()
	return &port{number, claim}, nil
}

func (p *port) release() { p.claim.Close() }

// ReservePort returns a port for a program that the test starts. No other test takes it until this one ends.
func ReservePort(t testing.TB) int {
	t.Helper()
	p, err := reservePort()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.release)
	return p.number
}
