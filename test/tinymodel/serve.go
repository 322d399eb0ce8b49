package tinymodel

import (
	"bufio"
	_ "embed"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"gatewayd/test/needs"
	"gatewayd/test/rig"
)

// ContextWindow is the size of the window that [Serve] gives the model.
const ContextWindow = 2048

//go:embed tools.jinja
var chatTemplate string

// Serve runs llama-server until the test ends, on a model that says these pieces
// of text. It returns the base URL, which ends in /v1.
func Serve(t *testing.T, pieces ...string) string {
	t.Helper()
	return serve(t, GGUF(pieces...), "--jinja", "--chat-template", chatTemplate)
}

// ServeWith is [Serve] with flags that give the server another task, such as "--embeddings" or "--reranking".
func ServeWith(t *testing.T, flags ...string) string {
	t.Helper()
	return serve(t, GGUF(), flags...)
}

func serve(t *testing.T, model []byte, flags ...string) string {
	t.Helper()
	program := needs.Program(t, "llama-server")
	file := filepath.Join(t.TempDir(), "tiny.gguf")
	if err := os.WriteFile(file, model, 0o600); err != nil {
		t.Fatal(err)
	}
	port := strconv.Itoa(rig.ReservePort(t))
	flags = append(flags, "-m", file, "--host", "127.0.0.1", "--port", port, "-c", strconv.Itoa(ContextWindow), "-np", "1", "-t", "1", "--offline")
	server := exec.CommandContext(t.Context(), program, flags...)
	log, err := server.StderrPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	var said strings.Builder
	for lines := bufio.NewScanner(log); lines.Scan(); {
		said.WriteString(lines.Text() + "\n")
		if strings.Contains(lines.Text(), "listening on") {
			go func() { _, _ = io.Copy(io.Discard, log) }() // until Wait closes the pipe
			t.Cleanup(func() { _ = server.Wait() })         // the test's context kills it
			return "http://127.0.0.1:" + port + "/v1"
		}
	}
	t.Fatalf("llama-server did not start: %v\n%s", server.Wait(), &said)
	return ""
}
