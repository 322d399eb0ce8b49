package webfetch

import (
	"bytes"
	"context"
	"fmt"
	"mime"
	"net/http"
	"net/url"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"gatewayd/internal/memlimit"
	"gatewayd/internal/tools"
)

// toText turns a body into text: HTML into Markdown, and other text into UTF-8.
func toText(ctx context.Context, share *memlimit.Share, body []byte, contentType string, page *url.URL) (string, error) {
	kind, _, _ := mime.ParseMediaType(contentType)
	if kind == "" {
		kind, _, _ = mime.ParseMediaType(http.DetectContentType(body))
	}
	encoded, err := encodingOf(body, contentType)
	if err == nil {
		body, _, err = transform.Bytes(unicode.BOMOverride(encoded.NewDecoder()), body)
	}
	if err != nil || bytes.IndexByte(body[:min(len(body), 1024)], 0) >= 0 || bytes.HasPrefix(body, []byte("%PDF-")) {
		return "", fmt.Errorf("it is %.100s, not text", kind)
	}
	if kind == "text/html" || kind == "application/xhtml+xml" {
		if err := share.Cover(ctx, memoryToConvert(body)); err != nil {
			return "", err
		}
		return toMarkdown(ctx, body, page)
	}
	return string(body), nil
}

// encodingOf takes the encoding from the header, or else from a meta tag. Without either, the library guesses
// UTF-8 or windows-1252 from the first kilobyte alone, so those two results are checked against more of the
// body.
func encodingOf(body []byte, contentType string) (encoding.Encoding, error) {
	declared, name, certain := charset.DetermineEncoding(body, contentType)
	if certain || (name != "utf-8" && name != "windows-1252") {
		return declared, nil
	}
	return tools.DetectEncoding(body)
}
