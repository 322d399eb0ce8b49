package proxy

import (
	"encoding/binary"
	"errors"
	"io"
	"net"
	"strconv"
)

// Values of SOCKS 5 (RFC 1928) and of its password method (RFC 1929).
const (
	socksVersion    = 5
	passwordMethod  = 2
	passwordVersion = 1
	domainAddress   = 3
	ipv4Address     = 1
	succeeded       = 0
)

func (p *Proxy) serveSOCKS(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			port, err := p.negotiate(&socksReader{conn: conn})
			if err != nil {
				conn.Close()
				return
			}
			p.serveTunnel(conn, port)
		}()
	}
}

// negotiate checks a client's password and its target, which must be a published name. It returns the target's port.
func (p *Proxy) negotiate(client *socksReader) (port string, err error) {
	client.read(1) // the version
	client.field() // the methods on offer
	client.write(socksVersion, passwordMethod)

	client.read(1) // the password method's version
	user := client.field()
	password := client.field()
	if user != User || password != Password {
		return "", errors.New("wrong credentials")
	}
	client.write(passwordVersion, succeeded)

	request := client.read(4)
	if request[3] != domainAddress || p.upstream(client.field(), "") == "" {
		return "", errors.New("the target is not a published name")
	}
	number := binary.BigEndian.Uint16(client.read(2))
	client.write(socksVersion, succeeded, 0, ipv4Address, 0, 0, 0, 0, 0, 0)
	return strconv.Itoa(int(number)), client.err
}

// A socksReader keeps the first error on a socket. After that it reads zeros and writes nothing.
type socksReader struct {
	conn net.Conn
	err  error
}

func (r *socksReader) read(n int) []byte {
	data := make([]byte, n)
	if r.err == nil {
		_, r.err = io.ReadFull(r.conn, data)
	}
	return data
}

// field reads a length and then that many bytes.
func (r *socksReader) field() string { return string(r.read(int(r.read(1)[0]))) }

func (r *socksReader) write(data ...byte) {
	if r.err == nil {
		_, r.err = r.conn.Write(data)
	}
}
