package mcp

import (
	"bytes"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"gatewayd/internal/tools"
)

func picture(t *testing.T) *sdk.ImageContent {
	var data bytes.Buffer
	if err := png.Encode(&data, image.NewGray(image.Rect(0, 0, 2, 2))); err != nil {
		t.Fatal(err)
	}
	return &sdk.ImageContent{MIMEType: "image/jpeg", Data: data.Bytes()}
}

func TestContentAsText(t *testing.T) {
	for _, c := range []struct {
		content    sdk.Content
		structured any
		want       string
	}{
		{&sdk.TextContent{}, nil, "[The tool returned nothing.]"},
		{&sdk.TextContent{}, map[string]any{"a": "<b>"}, `{"a":"<b>"}`},
		{&sdk.TextContent{Text: "One row."}, map[string]any{"id": 7}, "One row.\n{\"id\":7}"},
		{&sdk.TextContent{Text: `{"id": 7}`}, map[string]any{"id": 7}, `{"id": 7}`},
		{&sdk.TextContent{Text: "wrapped"}, map[string]any{"result": "wrapped"}, "wrapped"},
		{&sdk.ResourceLink{URI: "db://1", Name: "row", Description: "The first."}, nil, "[Link to row: db://1] The first."},
		{&sdk.EmbeddedResource{Resource: &sdk.ResourceContents{URI: "db://1", Text: "body"}}, nil, "[Resource db://1]\nbody"},
		{&sdk.EmbeddedResource{}, nil, "[The tool returned nothing.]"},
		{&sdk.AudioContent{MIMEType: "audio/mpeg", Data: []byte("ID3")}, nil,
			"[Audio, audio/mpeg, 3 bytes, not saved: this conversation has no workspace.]"},
	} {
		if got := render(&sdk.CallToolResult{Content: []sdk.Content{c.content}, StructuredContent: c.structured},
			tools.Scope{}); got.Text != c.want {
			t.Errorf("got %q, want %q", got.Text, c.want)
		}
	}
}

func TestImagesAreKnownByTheirBytes(t *testing.T) {
	scope, genuine := tools.Scope{Workspace: filepath.Join(t.TempDir(), "new")}, picture(t)
	result := render(&sdk.CallToolResult{Content: []sdk.Content{genuine,
		&sdk.ImageContent{MIMEType: "image/png", Data: []byte("<html>")}}}, scope)
	if len(result.Images) != 1 || filepath.Ext(result.Images[0].Path) != ".png" || !strings.Contains(result.Text, "6 bytes, not shown") {
		t.Fatalf("got %+v", result)
	}
	if saved, err := os.ReadFile(filepath.Join(scope.Workspace, result.Images[0].Path)); !bytes.Equal(saved, genuine.Data) {
		t.Errorf("saved %q, %v", saved, err)
	}
	if files := result.Provenance.Files; len(files) != 2 || files[0] != result.Images[0].Path {
		t.Errorf("the files recorded for erasure are %q", files)
	}
	result = render(&sdk.CallToolResult{Content: slices.Repeat([]sdk.Content{genuine}, maxFiles+1)}, scope)
	if len(result.Images) != maxImages || strings.Count(result.Text, "not saved") != 1 {
		t.Errorf("of too many: %+v", result)
	}
}

func TestImagesStayInTheWorkspace(t *testing.T) {
	scope, outside := tools.Scope{Workspace: t.TempDir()}, t.TempDir()
	if err := os.Symlink(outside, filepath.Join(scope.Workspace, ".mcp")); err != nil {
		t.Fatal(err)
	}
	result := render(&sdk.CallToolResult{Content: []sdk.Content{picture(t)}}, scope)
	if escaped, _ := os.ReadDir(outside); len(escaped) > 0 || len(result.Images) > 0 || !strings.Contains(result.Text, "not saved") {
		t.Errorf("got %+v, and outside %v", result, escaped)
	}
}
