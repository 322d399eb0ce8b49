package mcp

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"gatewayd/internal/documents"
	"gatewayd/internal/tools"
	"gatewayd/internal/transcript"
	"gatewayd/internal/workspace"
)

const (
	maxImages = 8  // how many images of one result the model is shown
	maxFiles  = 32 // how many files of one result are saved
)

// renderer turns a server's answer into text, and files in the workspace.
type renderer struct {
	scope  tools.Scope
	images []transcript.Image
	files  int
	saved  []string // the names of the workspace files
}

func render(answer *sdk.CallToolResult, scope tools.Scope) tools.Result {
	r := renderer{scope: scope}
	var parts []string
	for _, content := range answer.Content {
		if text := r.text(content); text != "" {
			parts = append(parts, text)
		}
	}
	if structured := answer.StructuredContent; structured != nil && !isRepeatedInText(structured, parts) {
		parts = append(parts, compactJSON(structured))
	}
	text := cmp.Or(strings.Join(parts, "\n"), "[The tool returned nothing.]")
	return tools.Result{Text: text, Failed: answer.IsError, Images: r.images, Provenance: transcript.Provenance{Files: r.saved}}
}

// isRepeatedInText guesses whether the texts hold the copy of a structured result that servers add for
// older clients: either JSON, or the one string that the structure wraps.
func isRepeatedInText(structured any, texts []string) bool {
	if fields, _ := structured.(map[string]any); len(fields) == 1 {
		for _, value := range fields {
			if text, ok := value.(string); ok && slices.Contains(texts, text) {
				return true
			}
		}
	}
	return slices.ContainsFunc(texts, func(text string) bool { return json.Valid([]byte(text)) })
}

// compactJSON encodes a value that was decoded from JSON.
func compactJSON(value any) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // a decoded value always encodes
	return strings.TrimSuffix(out.String(), "\n")
}

func (r *renderer) text(content sdk.Content) string {
	switch c := content.(type) {
	case *sdk.TextContent:
		return c.Text
	case *sdk.ImageContent:
		return r.file("Image", c.MIMEType, c.Data)
	case *sdk.AudioContent:
		return r.file("Audio", c.MIMEType, c.Data)
	case *sdk.ResourceLink:
		return strings.TrimSpace(fmt.Sprintf("[Link to %s: %s] %s", cmp.Or(c.Title, c.Name, "a resource"), c.URI, c.Description))
	case *sdk.EmbeddedResource:
		switch {
		case c.Resource == nil:
			return ""
		case c.Resource.Blob != nil:
			return r.file("Resource "+c.Resource.URI, c.Resource.MIMEType, c.Resource.Blob)
		}
		return fmt.Sprintf("[Resource %s]\n%s", c.Resource.URI, c.Resource.Text)
	}
	return "[Content of a kind that cannot be shown.]"
}

// file saves data and describes it. Only the bytes decide whether it is shown as an image, since
// a provider refuses the whole request over one that is not what it claims to be.
func (r *renderer) file(kind, declared string, data []byte) string {
	sniffed, _, _ := strings.Cut(http.DetectContentType(data), ";")
	extension, viewable := fileFormat(sniffed)
	if viewable {
		declared = sniffed
	}
	about := fmt.Sprintf("%s, %s, %d bytes", kind, cmp.Or(declared, sniffed), len(data))
	r.files++
	if r.files > maxFiles {
		return fmt.Sprintf("[%s, not saved: a result keeps at most %d files.]", about, maxFiles)
	}
	name, err := r.save(data, extension)
	switch {
	case err != nil:
		return fmt.Sprintf("[%s, not saved: %v.]", about, err)
	case !viewable || len(r.images) == maxImages:
		return fmt.Sprintf("[%s, not shown, saved as the workspace file %s]", about, name)
	}
	r.images = append(r.images, transcript.Image{Path: name, Slices: documents.CountSlices(bytes.NewReader(data), int64(len(data)))})
	return fmt.Sprintf("[%s, saved as the workspace file %s]", about, name)
}

// save writes data to the workspace, named by its content so that equal answers give equal results.
func (r *renderer) save(data []byte, extension string) (string, error) {
	name := workspace.MCPFileName(data, extension)
	if err := r.scope.Disk.Save(r.scope.Workspace, name, data); err != nil {
		return "", err
	}
	r.saved = append(r.saved, name)
	return name, nil
}

// fileFormat gives the extension of a sniffed type, and whether models can view it.
func fileFormat(sniffed string) (extension string, viewable bool) {
	_, subtype, _ := strings.Cut(sniffed, "/")
	switch sniffed {
	case "image/png", "image/jpeg", "image/gif", "image/webp":
		return subtype, true
	case "image/bmp", "application/pdf", "application/zip", "application/ogg", "video/mp4", "video/webm":
		return subtype, false
	case "application/x-gzip":
		return "gz", false
	case "audio/mpeg":
		return "mp3", false
	case "audio/wave":
		return "wav", false
	case "text/plain", "text/html", "text/xml":
		return "txt", false
	}
	return "bin", false
}
