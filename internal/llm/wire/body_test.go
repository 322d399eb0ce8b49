package wire

import (
	"bytes"
	"encoding/json"
	"flag"
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gatewayd/internal/llm"
)

type shared struct {
	Role string `json:"role,omitempty"`
}

type item struct {
	shared
	Text    string             `json:"text"`
	Content any                `json:"content,omitempty"`
	Raw     json.RawMessage    `json:"raw,omitempty"`
	Number  *float64           `json:"number,omitempty"`
	Flag    bool               `json:"flag,omitempty"`
	Names   []string           `json:"names"`
	Bytes   []byte             `json:"bytes,omitempty"`
	Nested  struct{ Kind int } `json:"nested,omitzero"`
	Skipped int                `json:"-"`
}

type payload struct {
	Items []item `json:"items,omitempty"`
}

func TestEncoderWritesWhatEncodingJSONDoes(t *testing.T) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		_ = seed.Set("1")
	}
	anItem := rapid.Custom(func(t *rapid.T) item {
		// The text's random part lies across the end of a piece, and need not be UTF-8.
		text := strings.Repeat("a", textPiece-3) + rapid.String().Draw(t, "text") + string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes"))
		i := item{Text: text, Flag: rapid.Bool().Draw(t, "flag"), Names: rapid.SliceOf(rapid.String()).Draw(t, "names"), Skipped: 1}
		i.Role = rapid.String().Draw(t, "role")
		i.Content = rapid.SampledFrom([]any{nil, "", "<b>", []item{{}}, map[string]int{"n": 1}, (*item)(nil)}).Draw(t, "content")
		i.Raw = rapid.SampledFrom([]json.RawMessage{nil, []byte(`{ "a": 1 }`)}).Draw(t, "raw")
		i.Number = rapid.SampledFrom([]*float64{nil, new(0.0), new(0.7)}).Draw(t, "number")
		i.Bytes = rapid.SliceOf(rapid.Byte()).Draw(t, "more bytes")
		i.Nested.Kind = rapid.IntRange(0, 1).Draw(t, "kind")
		return i
	})
	rapid.Check(t, func(t *rapid.T) {
		p := payload{rapid.SliceOfN(anItem, 0, 6).Draw(t, "items")} // from the fifth on, a text is a segment
		var want bytes.Buffer
		reference := json.NewEncoder(&want)
		reference.SetEscapeHTML(false)
		if err := reference.Encode(p); err != nil {
			t.Fatal(err)
		}
		var cache llm.TextCache
		for _, cache := range []*llm.TextCache{nil, &cache, &cache} { // none, an empty one, and one that has the texts
			if got := encodeAndRead(t, p, cache); got+"\n" != unescaped.Replace(want.String()) {
				t.Fatalf("got\n%s\nwant\n%s", got, &want)
			}
		}
	})
}

// unescaped writes out the three characters that encoding/json escapes although JSON does not require it.
var unescaped = strings.NewReplacer(`\\`, `\\`, `\ufffd`, "\ufffd", `\u2028`, "\u2028", `\u2029`, "\u2029")

// encodeAndRead returns the body of a request with this payload, and checks the length that the request declares.
func encodeAndRead(t *rapid.T, p payload, cache *llm.TextCache) string {
	segments, err := encode(p, nil, cache)
	if err != nil {
		t.Fatal(err)
	}
	body := &requestBody{segments: segments}
	defer body.close()
	var request http.Request
	if err := body.attach(&request); err != nil {
		t.Fatal(err)
	}
	read, err := io.ReadAll(request.Body)
	if err != nil || int64(len(read)) != request.ContentLength {
		t.Fatalf("read %d bytes of %d: %v", len(read), request.ContentLength, err)
	}
	return string(read)
}

func TestALargeBodyIsNeverWholeInMemory(t *testing.T) {
	const size = 16 << 20
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/refuse" {
			w.WriteHeader(http.StatusRequestEntityTooLarge)
			return
		}
		runtime.GC()
		var heap runtime.MemStats
		runtime.ReadMemStats(&heap)
		if heap.HeapAlloc > size*3/2 {
			t.Errorf("%d bytes are in use to send a text of %d", heap.HeapAlloc, size)
		}
		if read, err := io.Copy(io.Discard, r.Body); err != nil || read != r.ContentLength || read < size {
			t.Errorf("read %d bytes of %d: %v", read, r.ContentLength, err)
		}
	}))
	defer server.Close()
	p := payload{[]item{{Text: strings.Repeat("x", size)}}}
	post := func(path string) error {
		endpoint := NewEndpoint(llm.Config{BaseURL: server.URL}, path)
		defer endpoint.Close()
		return endpoint.Post(t.Context(), http.Header{}, p, &llm.TextCache{}, func(io.Reader) error { return nil })
	}
	if err := post("read"); err != nil {
		t.Error(err)
	}
	if err := post("refuse"); llm.KindOf(err) == "" {
		t.Errorf("a refusal before the body was read gave %v", err)
	}
}
