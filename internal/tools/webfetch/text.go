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
	encoded, assumed, err := encodingOf(body, contentType)
	if err == nil {
		body, _, err = transform.Bytes(unicode.BOMOverride(encoded.NewDecoder()), body)
	}
	if err != nil || bytes.IndexByte(body[:min(len(body), 1024)], 0) >= 0 || bytes.HasPrefix(body, []byte("%PDF-")) {
		return "", fmt.Errorf("it is %.100s, not text", kind)
	}
	var notice string
	if assumed != "" {
		notice = fmt.Sprintf("[The page is not Unicode, and was assumed to be %s.]\n\n", assumed)
	}
	if kind == "text/html" || kind == "application/xhtml+xml" {
		if err := share.Cover(ctx, memoryToConvert(body)); err != nil {
			return "", err
		}
		markdown, err := toMarkdown(ctx, body, page)
		return notice + markdown, err
	}
	return notice + string(body), nil
}

// encodingOf takes the encoding from the header, or else from a meta tag. Without either, the library guesses
// UTF-8 or windows-1252 from the first kilobyte alone, so those two results are checked against more of the
// body. The name of an encoding that is only a guess is returned too.
func encodingOf(body []byte, contentType string) (_ encoding.Encoding, assumed string, _ error) {
	declared, name, certain := charset.DetermineEncoding(body, contentType)
	if certain || (name != "utf-8" && name != "windows-1252") {
		return declared, "", nil
	}
	detected, err := tools.DetectEncoding(body)
	return detected, tools.AssumedEncoding(detected), err
}
