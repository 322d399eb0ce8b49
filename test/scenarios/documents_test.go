package scenarios

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"gatewayd/test/feishu"
	"gatewayd/test/model"
	"gatewayd/test/pdffile"
	"gatewayd/test/rig"
)

// enginePatience allows for compiling the PDF engine on a busy machine.
const enginePatience = 5 * time.Minute

var attachmentName = regexp.MustCompile(`attachments/\w+/[\w.]+`)

// callsAsTold is a script that makes the call that follows "CALL " in the latest request, and then answers.
func callsAsTold(r *model.Request) model.Reply {
	last := r.Messages[len(r.Messages)-1]
	call := regexp.MustCompile(`CALL (\w+) (\{.*\})`).FindStringSubmatch(last.Text)
	if last.Role != "user" || call == nil {
		return helpful(r)
	}
	return model.Reply{Calls: []model.ToolCall{{Name: call[1], Arguments: call[2]}}}
}

// A toolCaller has the model call tools in one chat, under the script [callsAsTold].
type toolCaller struct {
	s     *scene
	chat  *feishu.Chat
	asked *atomic.Int32
}

// expect makes a call, checks that its result holds each of the texts, and returns the result.
func (c toolCaller) expect(tool string, arguments map[string]any, texts ...string) string {
	c.s.t.Helper()
	n := 100 + int(c.asked.Add(1))
	encoded, err := json.Marshal(arguments)
	c.s.must(err)
	c.chat.Say(fmt.Sprintf("%s CALL %s %s", question(n), tool, encoded))
	c.s.await(c.chat, n, enginePatience)
	var result string
	for _, m := range lastRequest(c.s).Messages {
		if m.Role == "tool" {
			result = m.Text
		}
	}
	for _, text := range texts {
		if !strings.Contains(result, text) {
			c.s.t.Errorf("%s %s gave %.600q, without %q", tool, encoded, result, text)
		}
	}
	return result
}

func lastRequest(s *scene) *model.Request {
	requests := s.Model.Requests()
	return &requests[len(requests)-1]
}

func imagesIn(r *model.Request) (count int) {
	for _, m := range r.Messages {
		count += m.Images
	}
	return count
}

// contract returns a PDF of 40 full pages, of which the second and the last are scans.
func contract() []byte {
	pages := make([]pdffile.Page, 40)
	for i := range pages {
		for line := range 40 {
			pages[i].Lines = append(pages[i].Lines, fmt.Sprintf("Clause %d.%d: the supplier delivers within thirty days.", i+1, line))
		}
	}
	pages[1] = pdffile.Page{Scan: true}
	pages[39] = pdffile.Page{Scan: true}
	return pdffile.New(pages...)
}

// One daemon does all of this, because each must compile the PDF engine.
func TestDocumentsAreRead(t *testing.T) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = w.Write(contract())
		if r.URL.Path == "/large" {
			_, _ = w.Write(make([]byte, 1<<20))
		}
	}))
	t.Cleanup(site.Close)
	s := start(t, rig.Options{Script: callsAsTold, Config: rig.Config{
		"bots.main.batch_window": "1m",
		"agents.default.tools":   []string{"read_file", "search_files", "web_fetch"}, "models.main.vision": true,
		"models.main.context_window": 500_000, "gateway.memory_limit": "512MiB",
		"web_fetch.allow_hosts": []string{site.Listener.Addr().String()}, "web_fetch.max_document_mb": 1,
	}})
	alice := toolCaller{s, s.dm, new(atomic.Int32)}

	s.acked(s.dm.Post(upload("", "stopped.pdf", string(contract()))).Events)
	s.dm.Say("Read this.")
	if !eventually(patience, func() bool {
		folders, _ := filepath.Glob(filepath.Join(s.Dir, "cache", "*"))
		return len(folders) > 0
	}) {
		t.Fatal("the PDF engine is not being compiled")
	}
	s.dm.Say("/stop")
	s.awaitMetric(0, "gatewayd_memory_reserved_bytes", "use=work")
	if compiled, _ := filepath.Glob(filepath.Join(s.Dir, "cache", "*", "*")); len(compiled) > 0 {
		t.Errorf("the decoder went on after /stop, and wrote %q", compiled)
	}

	s.acked(s.dm.Post(upload("", "contract.pdf", string(contract()))).Events)
	s.acked(s.dm.Post(upload("", "cut.pdf", "%PDF-1.4 and no more")).Events)
	s.dm.Say(question(1))
	s.await(s.dm, 1, enginePatience)
	s.prompted(1, map[string]int{"Clause 1.0:": 1, "Clause 30.0:": 0, "of 40. There is more": 1, "It cannot be read: it is damaged": 1})
	if images := imagesIn(lastRequest(s)); images != 1 {
		t.Errorf("the model saw %d pages", images)
	}

	names := attachmentName.FindAllString(s.promptFor(1), -1)
	path := names[slices.IndexFunc(names, func(name string) bool { return strings.HasSuffix(name, "contract.pdf") })]
	alice.expect("search_files", map[string]any{"pattern": `Clause 30\.7:`}, "[Page 30] Clause 30.7", "2 scanned page", "cut.pdf was not searched")
	alice.expect("read_file", map[string]any{"path": path, "page": 41}, "only pages 1 to 40")
	alice.expect("read_file", map[string]any{"path": path, "page": 39}, "Clause 39.0:", "[Page 40]\n[This page comes as the image")
	if images := imagesIn(lastRequest(s)); images != 2 {
		t.Errorf("the model saw %d pages", images)
	}

	alice.expect("read_file", map[string]any{"path": path, "page": 7, "as_image": true}, "[Page 7]\n[This page comes as the image", "as far as page 7 of")
	if images := imagesIn(lastRequest(s)); images != 3 {
		t.Errorf("the model saw %d pages", images)
	}

	fetched := alice.expect("web_fetch", map[string]any{"url": site.URL}, "Clause 1.0:", "There is more")
	alice.expect("read_file", map[string]any{"path": regexp.MustCompile(`\.outputs/\w+\.pdf`).FindString(fetched), "page": 39}, "Clause 39.0:")
	alice.expect("web_fetch", map[string]any{"url": site.URL + "/large"}, "web_fetch.max_document_mb")

	s.must(s.Configure(rig.Config{"models.main.vision": false}))
	s.restart()
	bob := s.App.Direct("bob")
	s.acked(bob.Post(upload("", "scan.pdf", string(pdffile.New(pdffile.Page{Scan: true})))).Events)
	bob.Say(question(2))
	s.await(bob, 2, enginePatience)
	s.prompted(2, map[string]int{"but you cannot see it": 1})
}

func TestPDFUnderALowMemoryLimitNamesTheLimit(t *testing.T) {
	s := start(t, rig.Options{Config: rig.Config{"gateway.memory_limit": "256MiB", "bots.main.batch_window": "1m"}})
	s.acked(s.dm.Post(upload("", "contract.pdf", string(contract()))).Events)
	s.ask(1)
	s.prompted(1, map[string]int{"needs a memory limit of 448 MB, and this server's is 256 MB": 1})
}

func TestSharedWorkspaceKeepsSavedFilesPrivate(t *testing.T) {
	onBothStores(t, func(t *testing.T, store storeURL) {
		site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, strings.Repeat("SALARY of Alice\n", 3000))
		}))
		t.Cleanup(site.Close)
		s := start(t, rig.Options{Script: callsAsTold, Config: rig.Config{
			"store.url": store(t), "bots.main.batch_window": "1m", "web_fetch.allow_hosts": []string{site.Listener.Addr().String()},
			"agents.default.tools": []string{"read_file", "write_file", "edit_file", "list_files", "search_files", "send_file", "web_fetch"},
		}})
		asked := new(atomic.Int32)
		alice, bob := toolCaller{s, s.dm, asked}, toolCaller{s, s.App.Direct("bob"), asked}
		s.must(s.WriteFile("handbook.txt", "SALARY day is Friday"))
		s.acked(s.dm.Post(upload("", "payslip.txt", "SALARY of Alice")).Events)
		s.ask(1)
		attachment := attachmentName.FindString(s.promptFor(1))
		output := regexp.MustCompile(`\.outputs/\w+\.txt`).FindString(alice.expect("web_fetch", map[string]any{"url": site.URL}))

		if found := bob.expect("search_files", map[string]any{"pattern": "SALARY"}); found != "handbook.txt:1:SALARY day is Friday" {
			t.Errorf("Bob found %q", found)
		}
		bob.expect("list_files", map[string]any{"path": "attachments"}, "[No files.]")
		bob.expect("search_files", map[string]any{"path": ".outputs", "pattern": "SALARY"}, "[No matches.]")
		bob.expect("read_file", map[string]any{"path": output}, "does not exist")
		bob.expect("send_file", map[string]any{"path": attachment}, "does not exist")
		bob.expect("edit_file", map[string]any{"path": attachment, "old_text": "Alice", "new_text": "Bob"}, "does not exist")
		bob.expect("write_file", map[string]any{"path": attachment, "content": "Bob"}, "choose another")
		if hint := bob.expect("read_file", map[string]any{"path": attachment[:len("attachments/")+11]}); strings.Contains(hint, filepath.Dir(attachment)) {
			t.Errorf("Bob was told %q", hint)
		}

		s.dm.Say("/new")
		s.restart()
		alice.expect("search_files", map[string]any{"pattern": "SALARY"}, attachment+":1:SALARY of Alice")
		alice.expect("read_file", map[string]any{"path": output, "limit": 1}, "SALARY of Alice")
	})
}
