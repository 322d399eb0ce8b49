package drive_test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"gatewayd/internal/executor"
	"gatewayd/internal/outbound"
	"gatewayd/internal/platforms"
	"gatewayd/internal/platforms/feishu/api"
	"gatewayd/internal/platforms/feishu/drive"
	"gatewayd/internal/tools"
	"gatewayd/test/feishu"
)

// app is the id of the app that the tests call as.
const app = "cli_drive"

func setUp(t *testing.T) (*feishu.Server, drive.Client) {
	server, err := feishu.Listen("127.0.0.1:0")
	must(t, err)
	t.Cleanup(server.Close)
	server.AddApp(app, "secret")
	registry := prometheus.NewRegistry()
	pool := executor.NewRenewable(executor.Options{Name: "test", Workers: 4, Metrics: executor.NewMetrics(registry)})
	pool.Arm(t.Context())
	t.Cleanup(func() { must(t, pool.Shutdown(context.Background())) })
	client := api.NewClient(api.Options{
		App: api.App{ID: app, Secret: "secret", OpenURL: server.URL}, Pool: pool, HTTP: outbound.NewHTTPClient(4),
		Log: zap.NewNop(), Metrics: platforms.NewMetrics(registry).Bot("test"),
	})
	return server, drive.Client{Caller: drive.AsApp(client), DetectEncoding: tools.DetectEncoding, Site: feishu.DocSite}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func refOf(t *testing.T, d *feishu.Doc) drive.Ref {
	t.Helper()
	ref, err := drive.ParseLink(d.Link())
	must(t, err)
	return ref
}

func read(t *testing.T, c drive.Client, d *feishu.Doc) drive.Content {
	t.Helper()
	content, err := c.Read(t.Context(), refOf(t, d))
	must(t, err)
	return content
}

func keys(write string) string {
	return fmt.Sprintf("00000000-0000-4000-8000-%.6x", sha256.Sum256([]byte(write)))
}
