// Package postgres runs a real, throwaway PostgreSQL for tests. It listens on loopback only.
package postgres

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"

	"gatewayd/test/needs"
)

// Server is one PostgreSQL. The zero value is ready for use, and starts with the
// first call to Database, so a package's tests can share one and close it in TestMain.
type Server struct {
	mu        sync.Mutex
	programs  string // the folder of initdb and postgres
	dir       string
	password  string
	port      *port
	process   *process
	databases int
	template  string // the database that Migrated copies
}

// New returns a server that is closed with the test.
func New(t testing.TB) *Server {
	s := &Server{}
	t.Cleanup(s.Close)
	return s
}

// Database creates an empty database and returns its URL. Without PostgreSQL
// on this machine the test is skipped or fails, as [needs.Program] decides.
func (s *Server) Database(t testing.TB) (url string) {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.url(s.createDatabase(t, "template1"))
}

// Migrated is [Server.Database] for a database on which migrate has run. Migrate runs
// only once for a server, and must close its connections. Each call returns a copy of its result.
func (s *Server) Migrated(t testing.TB, migrate func(t testing.TB, url string)) (url string) {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.template == "" {
		name := s.createDatabase(t, "template1")
		migrate(t, s.url(name))
		s.template = name
	}
	return s.url(s.createDatabase(t, s.template))
}

// createDatabase copies a database, and starts the server first if that has never run. The caller holds mu.
func (s *Server) createDatabase(t testing.TB, template string) (name string) {
	t.Helper()
	if s.dir == "" {
		s.programs = findPrograms(t)
		must(t, s.create())
		must(t, s.start())
	}
	s.databases++
	name = fmt.Sprint("test", s.databases)
	Exec(t, s.url("postgres"), "CREATE DATABASE "+name+" TEMPLATE "+template)
	return name
}

// Stop ends the server as a crash would. What was committed is kept.
func (s *Server) Stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stop()
}

// Restart stops the server if it is running, and returns once it answers again at the same address.
func (s *Server) Restart(t testing.TB) {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stop()
	must(t, s.start())
}

// Close stops the server and removes its files.
func (s *Server) Close() {
	s.Stop()
	if s.port != nil {
		s.port.lock.Close()
	}
	os.RemoveAll(s.dir)
}

// Exec runs statements as the superuser, on a connection of their own.
func Exec(t testing.TB, url, statements string) {
	t.Helper()
	must(t, execute(url, statements))
}

func execute(url, statements string) error {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, statements)
	return err
}

func (s *Server) url(database string) string {
	return fmt.Sprintf("postgres://gatewayd:%s@127.0.0.1:%d/%s?sslmode=disable", s.password, s.port.number, database)
}

// findPrograms looks in Debian's folder first, which is not on PATH.
func findPrograms(t testing.TB) string {
	t.Helper()
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(found) > 0 {
		return filepath.Dir(slices.Max(found))
	}
	return filepath.Dir(needs.Program(t, "initdb"))
}

func (s *Server) create() (err error) {
	s.port, err = reservePort()
	if err != nil {
		return err
	}
	s.dir, err = os.MkdirTemp("", "gatewayd-postgres-")
	if err != nil {
		return err
	}
	s.password = rand.Text()
	if err := os.WriteFile(filepath.Join(s.dir, "password"), []byte(s.password), 0o600); err != nil {
		return err
	}
	if err := chownToServer(s.dir, filepath.Join(s.dir, "password")); err != nil {
		return err
	}
	output, err := s.command("initdb", "--pgdata=data", "--username=gatewayd", "--pwfile=password",
		"--auth=password", "--encoding=UTF8", "--locale=C", "--no-sync").CombinedOutput()
	if err != nil {
		return fmt.Errorf("initdb: %w\n%s", err, output)
	}
	return nil
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
