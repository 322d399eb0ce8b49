//go:build stress

package scenarios

// The stress scenarios are heavy and unlucky use of gatewayd, and `make stress` runs them. They assert
// counts and ratios, not times. They read /proc, and some damage or read the database with sqlite3.

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/jpeg"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"gatewayd/test/feishu"
	"gatewayd/test/needs"
)

// stressProc returns a number from one of the gateway's files in /proc, such as "VmHWM:" from "status".
func stressProc(s *scene, file, key string) int {
	s.t.Helper()
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", s.PID(), file))
	s.must(err)
	_, rest, found := strings.Cut(string(text), key)
	if !found {
		s.t.Fatalf("the gateway has no %s in /proc", key)
	}
	n, err := strconv.Atoi(strings.Fields(rest)[0])
	s.must(err)
	return n
}

// stressPeakMB returns the most memory that the gateway's main process has held.
func stressPeakMB(s *scene) int { return stressProc(s, "status", "VmHWM:") >> 10 }

// stressCPU returns the gateway's CPU time while fn runs. It is at least one tick, so that it can be a divisor.
func stressCPU(s *scene, fn func()) time.Duration {
	before := s.Usage().CPU
	fn()
	return max(s.Usage().CPU-before, 10*time.Millisecond)
}

// stressSQL runs a statement on the gateway's SQLite database, and returns what it prints.
func stressSQL(s *scene, statement string) string {
	s.t.Helper()
	database := filepath.Join(s.Dir, "gatewayd.db")
	out, err := exec.Command(needs.Program(s.t, "sqlite3"), "-cmd", ".timeout 10000", database, statement).CombinedOutput()
	if err != nil {
		s.t.Fatalf("sqlite3: %v: %s", err, out)
	}
	return strings.TrimSpace(string(out))
}

func stressReady(s *scene) bool {
	response, err := s.Get("/readyz")
	return err == nil && response.Status == http.StatusOK
}

// stressPeople returns the direct chats of n people.
func stressPeople(s *scene, n int) (chats []*feishu.Chat) {
	for i := range n {
		chats = append(chats, s.App.Direct(fmt.Sprint("person", i)))
	}
	return chats
}

// stressModel starts a model that costs little however large the prompt is, and returns its base URL.
// It gives write the last question of each request, and streams what write emits.
func stressModel(t *testing.T, write func(r *http.Request, question string, emit func(text string))) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked := lastQuestionIn(r.Body)
		w.Header().Set("Content-Type", "text/event-stream")
		write(r, asked, func(text string) {
			content, _ := json.Marshal(text) // a string always marshals
			fmt.Fprintf(w, `data: {"choices":[{"delta":{"content":%s}}]}`+"\n\n", content)
			_ = http.NewResponseController(w).Flush() // it fails only if the gateway has hung up
		})
		fmt.Fprint(w, `data: {"choices":[{"delta":{},"finish_reason":"stop"}]}`+"\n\ndata: [DONE]\n\n")
	}))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.URL + "/v1"
}

// lastQuestionIn reads a body in pieces, and returns the last numbered question in it.
func lastQuestionIn(body io.Reader) (last string) {
	const prefix = "QUESTION"
	length := len(question(0))
	buffer := make([]byte, 64<<10)
	var window []byte
	for {
		n, err := body.Read(buffer)
		window = append(window, buffer[:n]...)
		complete := window[:max(0, len(window)-length+len(prefix))]
		if at := bytes.LastIndex(complete, []byte(prefix)); at >= 0 {
			last = string(window[at : at+length])
		}
		if err != nil {
			return last
		}
		window = bytes.Clone(window[max(0, len(window)-length):])
	}
}

// stressPhoto makes a JPEG with as much detail as a photo. The returned function gives a different file of it for each n.
func stressPhoto(width, height, grain int) func(n int) []byte {
	m := image.NewYCbCr(image.Rect(0, 0, width, height), image.YCbCrSubsampleRatio420)
	random := rand.New(rand.NewPCG(1, 2))
	for i := range m.Y {
		m.Y[i] = uint8(64 + (i%width+i/width)/64%96 + random.IntN(grain))
	}
	for i := range m.Cb {
		m.Cb[i] = 120
		m.Cr[i] = 136
	}
	var file bytes.Buffer
	_ = jpeg.Encode(&file, m, &jpeg.Options{Quality: 85}) // a buffer takes every write
	return func(n int) []byte { return fmt.Appendf(bytes.Clone(file.Bytes()), "%d", n) }
}

// stressProse returns about size bytes of paragraphs that never repeat, so that no guard takes them for a loop.
func stressProse(size int) string {
	var text strings.Builder
	for words := 1; text.Len() < size; words++ {
		for range 2 + rand.IntN(7) {
			text.WriteByte(byte('a' + rand.IntN(26)))
		}
		if words%40 == 0 {
			text.WriteString(".\n\n")
		} else {
			text.WriteString(" ")
		}
	}
	return text.String()
}
