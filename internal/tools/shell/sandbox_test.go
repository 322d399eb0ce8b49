//go:build linux && (amd64 || arm64)

package shell

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gatewayd/test/needs"
)

// onEachLandlock runs a test as each generation of kernels would, up to this one.
func onEachLandlock(t *testing.T, test func(b *fixture, version int)) {
	for _, version := range []int{1, landlockTruncate, 5, landlockSignals} {
		if have, err := landlockVersion(); err == nil && have < version {
			return
		}
		t.Run(fmt.Sprint("Landlock ", version), func(t *testing.T) {
			b := newFixture(t)
			b.landlock = func() (int, error) { return version, nil }
			test(b, version)
		})
	}
}

func (b *fixture) write(name, content string) {
	path := filepath.Join(b.top, name)
	b.must(os.MkdirAll(filepath.Dir(path), 0o700))
	b.must(os.WriteFile(path, []byte(content), 0o600))
}

func (b *fixture) allowed(command string) {
	b.Helper()
	if got := b.do(command); got.Failed || !strings.HasSuffix(got.Text, "[exit status 0]") {
		b.Errorf("%s: got %+v, want success", command, got)
	}
}

func (b *fixture) denied(command string) {
	b.Helper()
	got := b.do(command)
	refused := strings.Contains(got.Text, "Permission denied") || strings.Contains(got.Text, "not permitted")
	if got.Failed || !refused || strings.HasSuffix(got.Text, "[exit status 0]") {
		b.Errorf("%s: got %+v, want it denied", command, got)
	}
}

func TestFilesAreConfined(t *testing.T) {
	needs.Program(t, "perl")
	onEachLandlock(t, func(b *fixture, _ int) {
		private := []string{"data/gatewayd.db", "data/workspaces/2/notes", "etc/gatewayd.yaml", "etc/real.env"}
		for _, name := range append(private, "etc/public") {
			b.write(name, "content")
		}
		b.must(os.Symlink("real.env", b.top+"/etc/.env"))
		b.must(os.Symlink("data", b.top+"/shortcut"))
		b.hidden = append(b.hidden, b.top+"/etc/gatewayd.yaml", b.top+"/etc/.env", b.top+"/etc/absent", "")
		b.config.ReadPaths, b.config.Env = []string{b.top}, []string{"TOP=" + b.top}

		b.allowed("mkdir d && echo a >f && echo b >f && mv f d/ && cat d/f $TOP/etc/public /etc/passwd >/dev/null && rm -r d")
		for _, name := range append(private, "etc/.env", "shortcut/gatewayd.db") {
			b.denied("cat $TOP/" + name)
		}
		b.denied("ls $TOP/data")
		b.denied("echo x >$TOP/etc/public")
		b.denied("touch $TOP/new")
		b.denied("rm $TOP/etc/public")
		b.denied(`perl -e 'truncate "$ENV{TOP}/etc/public", 0 or die $!'`)
		b.denied(`perl -MFcntl -e 'sysopen F, "$ENV{TOP}/etc/public", O_RDONLY|O_TRUNC or die $!'`)
		b.wantText("ln $TOP/data/gatewayd.db mine 2>/dev/null", "[exit status 1]")

		b.config.ReadPaths = nil
		b.denied("cat $TOP/etc/public")
	})
}

func TestWorkspaceMustNotContainAHiddenPath(t *testing.T) {
	b := newFixture(t)
	for _, b.workspace = range []string{b.top, b.top + "/data"} {
		b.wantFailure("true", "another workspace")
	}
}

func TestDaemonIsOutOfReach(t *testing.T) {
	onEachLandlock(t, func(b *fixture, version int) {
		b.config.Env = []string{fmt.Sprint("DAEMON=", os.Getpid())}
		b.denied("cat /proc/$DAEMON/cmdline")
		b.config.ReadPaths = []string{"/proc"}
		b.denied("wc -c /proc/$DAEMON/environ")
		b.denied("kill -CONT $DAEMON")
		b.denied("kill -CONT $PPID")
		b.denied("prlimit --pid $DAEMON --core")
		b.wantText("grep CapEff /proc/self/status", "CapEff:\t0000000000000000\n[exit status 0]")
		b.wantText("ls /proc/self/fd", "0\n1\n2\n3\n[exit status 0]") // 3 is the folder being listed
		if version >= landlockSignals {
			b.allowed("sleep 100 & kill $!")
		}
	})
}

func TestNetworkIsClosedUnlessGranted(t *testing.T) {
	needs.Program(t, "perl")
	onEachLandlock(t, func(b *fixture, _ int) {
		tcp, err := net.Listen("tcp", "127.0.0.1:0")
		b.must(err)
		defer tcp.Close()
		udp, err := net.ListenPacket("udp", "127.0.0.1:0")
		b.must(err)
		defer udp.Close()
		b.Chdir(b.workspace) // a socket's path must be short
		local, err := net.Listen("unix", "socket")
		b.must(err)
		defer local.Close()

		perl := func(code string) string { return "perl -MSocket -e '" + code + " or die $!'" }
		dial := func(kind string, port int) string {
			return perl(fmt.Sprintf(`socket(S, AF_INET, %s, 0) and connect(S, pack_sockaddr_in(%d, INADDR_LOOPBACK))`, kind, port))
		}
		for granted, expect := range map[bool]func(string){false: b.denied, true: b.allowed} {
			b.config.Network = granted
			expect(dial("SOCK_STREAM", tcp.Addr().(*net.TCPAddr).Port))
			expect(dial("SOCK_DGRAM", udp.LocalAddr().(*net.UDPAddr).Port))
			b.denied(perl(`socket(S, AF_UNIX, SOCK_STREAM, 0) and connect(S, pack_sockaddr_un("socket"))`))
			b.denied(perl(`socketpair(A, B, AF_UNIX, SOCK_DGRAM, 0)`))
			b.allowed(perl(`socketpair(A, B, AF_UNIX, SOCK_STREAM, 0)`))
		}
	})
}

func TestNamedLimitsCanBeLifted(t *testing.T) {
	for _, c := range []struct {
		program, command, limit string
		lift                    func(*Config)
	}{{
		program: "/usr/bin/python3", limit: "multiprocessing",
		command: `/usr/bin/python3 -c 'import multiprocessing as m; p = m.Pool(2); p.map(abs, [1, 2]); p.close(); p.join()'`,
		lift:    func(c *Config) { c.SharedMemory = true },
	}, {
		program: "node", limit: "process.memoryUsage()",
		command: `"$PROGRAM" -e 'process.memoryUsage()'`,
		lift:    func(c *Config) { c.ReadPaths = append(c.ReadPaths, "/proc") },
	}} {
		t.Run(c.limit, func(t *testing.T) {
			program := resolve(needs.Program(t, c.program))
			b := newFixture(t)
			b.config.ReadPaths = []string{filepath.Dir(filepath.Dir(program))}
			b.config.Env = []string{"PROGRAM=" + program}
			if got := b.do(c.command); strings.HasSuffix(got.Text, "[exit status 0]") || !strings.Contains(b.sandboxLimits(), c.limit) {
				t.Errorf("want a failure that the description names, got %+v and %q", got, b.sandboxLimits())
			}
			c.lift(&b.config)
			b.allowed(c.command)
			if strings.Contains(b.sandboxLimits(), c.limit) {
				t.Errorf("the description still names the limit: %q", b.sandboxLimits())
			}
		})
	}
}
