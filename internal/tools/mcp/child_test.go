package mcp

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"gatewayd/test/needs"
)

// helperServer returns a config that starts this test binary as a server with the given flaw.
func helperServer(part string, env ...string) Config {
	return Config{Command: []string{os.Args[0], "play", part}, Env: append(env, "GORACE=atexit_sleep_ms=0")}
}

// pausable is an input that its reader can stop reading.
type pausable struct {
	io.ReadCloser
	paused chan struct{}
}

func (p pausable) Read(b []byte) (int, error) {
	n, err := p.ReadCloser.Read(b)
	select {
	case <-p.paused:
		time.Sleep(longTimeout)
	default:
	}
	return n, err
}

func runHelperServer(part string) {
	switch part {
	case "broken":
		fmt.Fprint(os.Stderr, "the key ", os.Getenv("KEY"), " is wrong")
		os.Exit(3)
	case "daemon":
		Start(context.Background(), Options{Servers: map[string]Config{"s": helperServer("stubborn", "WITNESS="+os.Getenv("WITNESS"))}})
		time.Sleep(longTimeout)
	case "parent":
		if err := exec.Command(os.Args[0], "play", "stubborn").Start(); err != nil {
			panic(err)
		}
	case "stubborn":
		signal.Ignore(syscall.SIGTERM)
		conn, err := net.Dial("tcp", os.Getenv("WITNESS"))
		if err != nil {
			panic(err)
		}
		defer conn.Close()
		time.Sleep(2 * longTimeout)
	}
	fmt.Println("A banner that is not JSON")
	fmt.Println(`{"level":"info","msg":"JSON that is not a message"}`)
	input := pausable{os.Stdin, make(chan struct{})}
	server := newSDKServer(nil)
	addWho(server)
	add(server, "env", func(context.Context, string) string { return strings.Join(os.Environ(), "\n") })
	add(server, "die", func(context.Context, string) string { os.Exit(4); return "" })
	add(server, "flood", func(context.Context, string) string {
		fmt.Println(strings.Repeat("x", maxMessage))
		return "too late"
	})
	add(server, "freeze", func(context.Context, string) string { close(input.paused); return "frozen" })
	_ = server.Run(context.Background(), &sdk.IOTransport{Reader: input, Writer: os.Stdout})
}

// watchProcess returns the variable that makes a stubborn process connect to the test, and a
// function that waits for that, calls end, and checks that the process is then gone.
func watchProcess(t *testing.T) (string, func(end func())) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	return "WITNESS=" + listener.Addr().String(), func(end func()) {
		conn, err := listener.Accept()
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		end()
		_ = conn.SetDeadline(time.Now().Add(longTimeout))
		if _, err := conn.Read(make([]byte, 1)); os.IsTimeout(err) {
			t.Fatal("the process is still alive")
		}
	}
}

func TestChildSeesNoSecretOfOurs(t *testing.T) {
	t.Setenv("FEISHU_APP_SECRET", "not for children")
	b := newFixture(t, helperServer("plain", "GIVEN=a=b c"), fastTiming())
	env := b.wantText("env", "", "GIVEN=a=b c").Text
	if strings.Contains(env, "FEISHU") || !strings.Contains(env, "PATH=") {
		t.Errorf("the environment is\n%s", env)
	}
}

func TestChildThatCannotStart(t *testing.T) {
	b := newFixture(t, helperServer("broken", "KEY=sk-0123456789"), fastTiming())
	if names := b.names(); names != "" {
		t.Errorf("tools %q", names)
	}
	b.untilError("exit status 3")
	b.untilError("the key [redacted] is wrong")
	if logged := fmt.Sprint(b.logs.All()); strings.Contains(logged, "sk-0123") || b.logs.FilterMessage("MCP server output").Len() == 0 {
		t.Errorf("the log is %s", logged)
	}
	if _, err := remoteNames(t.Context(), Config{Command: []string{"no-such-program --stdio"}}); err == nil ||
		!strings.Contains(err.Error(), "as a list") {
		t.Errorf("Probe: %v", err)
	}
}

func TestChildIsRestarted(t *testing.T) {
	for tool, cause := range map[string]string{"die": "exit status 4", "flood": "more than 32 MiB"} {
		t.Run(tool, func(t *testing.T) {
			b := newFixture(t, helperServer("plain"), fastTiming())
			echo := b.find("echo")
			b.wantFailure(b.run(b.find(tool), ""), "outcome is unknown")
			b.untilError(cause)
			if result := b.run(echo, `{"n":1}`); result.Text != `{"n":1}` {
				t.Errorf("after the restart: %+v", result)
			}
			if b.metric("calls_total", "unknown") != 1 || b.metric("connection_failures_total", "s") != 1 || b.metric("connected", "s") != 1 {
				t.Error("the metrics do not show one lost call and one restart")
			}
		})
	}
}

func TestChildThatStopsReading(t *testing.T) {
	t.Parallel()
	config, timing := helperServer("plain"), fastTiming()
	config.Timeout, timing.minTimeout = 2*time.Second, 3*time.Second
	b := newFixture(t, config, timing)
	b.wantText("freeze", "", "frozen")
	b.wantFailure(b.run(b.find("echo"), `{"more than a pipe holds":"`+strings.Repeat("x", 1<<20)+`"}`), "did not answer the call within 2s")
	frozen := b.until(func(*state) bool { return true }).session
	b.until(func(now *state) bool { return now.usable() && now.session != frozen })
	b.untilError("no answer within 3s")
}

func TestCloseEndsEveryProcess(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("needs process groups")
	}
	for _, part := range []string{"stubborn", "parent"} {
		t.Run(part, func(t *testing.T) {
			variable, dies := watchProcess(t)
			dies(newFixture(t, helperServer(part, variable), fastTiming()).hub.Close)
		})
	}
}

func TestChildDiesWithTheDaemon(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux ties a child's life to its parent's")
	}
	variable, dies := watchProcess(t)
	daemon := exec.CommandContext(t.Context(), os.Args[0], "play", "daemon")
	daemon.Env = []string{variable}
	if err := daemon.Start(); err != nil {
		t.Fatal(err)
	}
	dies(func() {
		_ = daemon.Process.Kill()
		_ = daemon.Wait()
	})
}

func TestServerEverything(t *testing.T) {
	t.Parallel()
	config := Config{Command: []string{needs.Program(t, "mcp-server-everything"), "stdio"}}
	if names, err := remoteNames(t.Context(), config); err != nil || !slices.Contains(names, "get-sum") {
		t.Fatalf("Probe: %v, %v", names, err)
	}
	b := newFixture(t, config, fastTiming())
	b.wantText("echo", `{"message":"你好"}`, "Echo: 你好")
	b.wantText("get-sum", `{"a":2,"b":40}`, "42")
	b.wantFailure(b.run(b.find("get-sum"), `{"a":"two"}`), "do not fit its schema")
	b.wantText("get-resource-links", `{"count":2}`, "[Link to ")
	b.wantText("get-resource-reference", `{"resourceType":"Text","resourceId":1}`, "[Resource demo://")
	b.wantText("get-resource-reference", `{"resourceType":"Blob","resourceId":1}`, "saved as the workspace file .mcp/")
	if text := b.wantText("get-structured-content", `{"location":"Chicago"}`, "temperature").Text; strings.Count(text, "temperature") != 1 {
		t.Errorf("the structured result is repeated: %s", text)
	}
	if result := b.wantText("get-tiny-image", "", "image/png"); len(result.Images) != 1 {
		t.Errorf("images %v", result.Images)
	}
	if b.find("echo").Spec().Approval || !b.find("toggle-simulated-logging").Spec().Approval {
		t.Error("approval does not follow the annotations")
	}
}
