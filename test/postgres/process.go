package postgres

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"time"
)

const (
	timeout = 2 * time.Minute
	// nobody is the user that the server runs as when the tests run as root, which PostgreSQL refuses.
	nobody = 65534
)

type process struct {
	*os.Process
	exited chan struct{}
}

// chownToServer gives files to the user that the server runs as.
func chownToServer(paths ...string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	for _, path := range paths {
		if err := os.Chown(path, nobody, nobody); err != nil {
			return err
		}
	}
	return nil
}

func (s *Server) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(s.programs, program), args...)
	cmd.Dir = s.dir
	cmd.Env = []string{"LC_ALL=C"}
	cmd.SysProcAttr = diesWithParent()
	if os.Geteuid() == 0 {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	return cmd
}

func (s *Server) start() error {
	log, err := os.Create(filepath.Join(s.dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	// Without fsync, a commit still survives a crash of the server, though not one of the machine.
	cmd := s.command("postgres", "-D", "data", "-p", fmt.Sprint(s.port.number), "--listen_addresses=127.0.0.1",
		"--unix_socket_directories=", "--fsync=off", "--shared_buffers=32MB", "--max_connections=300")
	cmd.Stdout, cmd.Stderr = log, log
	s.process, err = startProcess(cmd)
	if err != nil {
		return err
	}
	if err := s.awaitReady(); err != nil {
		output, _ := os.ReadFile(log.Name())
		return fmt.Errorf("PostgreSQL did not start: %w\n%s", err, output)
	}
	return nil
}

// startProcess runs cmd from a thread that it keeps until cmd exits, because Linux
// sends the parent-death signal when the thread that started the child ends.
func startProcess(cmd *exec.Cmd) (*process, error) {
	started := make(chan error)
	exited := make(chan struct{})
	go func() {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread() // or the thread would end, and with it any other child that it once started
		defer close(exited)
		started <- cmd.Start()
		_ = cmd.Wait() // its log says why it ended
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return &process{cmd.Process, exited}, nil
}

func (s *Server) awaitReady() error {
	deadline := time.After(timeout)
	for {
		err := execute(s.url("postgres"), "SELECT 1")
		if err == nil {
			return nil
		}
		select {
		case <-s.process.exited:
			return err
		case <-deadline:
			return err
		case <-time.After(50 * time.Millisecond):
		}
	}
}

func (s *Server) stop() {
	if s.process != nil {
		_ = s.process.Signal(syscall.SIGQUIT) // it may have ended already
		<-s.process.exited
		s.process = nil
	}
}

// port is a TCP port that no other server takes, even while this one restarts.
type port struct {
	number int
	lock   net.PacketConn // the UDP port of the same number, held as a lock
}

// reservePort picks below the ephemeral range, where no outgoing connection takes the port.
func reservePort() (*port, error) {
	for range 100 {
		number := 12000 + rand.IntN(8000)
		address := fmt.Sprint("127.0.0.1:", number)
		lock, err := net.ListenPacket("udp", address)
		if err != nil {
			continue
		}
		if probe, err := net.Listen("tcp", address); err == nil {
			return &port{number, lock}, probe.Close()
		}
		lock.Close()
	}
	return nil, errors.New("no free port")
}
