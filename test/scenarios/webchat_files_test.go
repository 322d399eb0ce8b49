package scenarios

import (
	"fmt"
	"mime/multipart"
	"net/http"
	"slices"
	"strings"
	"testing"

	"gatewayd/test/model"
	"gatewayd/test/operator"
	"gatewayd/test/rig"
)

// A formPart is a field of a form, or a file if it has a file name.
type formPart struct{ field, fileName, content string }

func (s *scene) postForm(chat string, parts ...formPart) rig.Response {
	var body strings.Builder
	form := multipart.NewWriter(&body)
	for _, part := range parts {
		if part.fileName == "" {
			s.must(form.WriteField(part.field, part.content))
			continue
		}
		file, err := form.CreateFormFile(part.field, part.fileName)
		s.must(err)
		_, err = fmt.Fprint(file, part.content)
		s.must(err)
	}
	s.must(form.Close())
	response, err := s.Do(http.MethodPost, "/api/v1/chats/"+chat+"/messages", body.String(),
		"Authorization: Bearer "+operatorToken, "Content-Type: "+form.FormDataContentType())
	s.must(err)
	return response
}

func TestWebChatTakesFiles(t *testing.T) {
	for engine, start := range map[string]func(*testing.T, rig.Options) *scene{"sqlite": start, "postgres": startOnPostgres} {
		t.Run(engine, func(t *testing.T) {
			s := start(t, withToken(rig.Options{Script: always(model.Reply{Text: "read"})}))
			api := s.operator()
			tab := api.Follow("default.a")
			large := strings.Repeat("0123456789", 150_000) // it does not fit in memory's share of a form, or in one piece of a blob
			for range 2 {
				response := s.postForm("default.a", formPart{"id", "", "one"}, formPart{"text", "", "two\r\nlines"},
					formPart{"file", "年报.txt", "revenue rose"}, formPart{"file", "large.log", large}, formPart{"file", "empty", ""})
				if response.Status != http.StatusAccepted {
					t.Fatalf("got %+v", response)
				}
			}
			id := tab.Until("message", "年报").Expect(t, "text", "two\nlines", "attachments.*.size", "12,1500000,0").Text("id")
			tab.Until("message", "read")
			if prompt := s.Model.Requests()[0].Text("user"); !strings.Contains(prompt, "revenue rose") || !strings.Contains(prompt, "1500000 bytes") {
				t.Errorf("the model got %q", prompt)
			}
			page := api.Get("/chats/default.a/messages?limit=1").Expect(t, "items.*.role", "bot")
			api.Get("/chats/default.a/messages?cursor=%s", page.Text("next")).Expect(t, "items.*.client_id", "one", "next", "")

			file, err := s.Get("/api/v1/chats/default.a/files/"+id+"/1", "Authorization: Bearer "+operatorToken)
			s.must(err)
			if file.Body != large || !strings.HasPrefix(file.Header.Get("Content-Disposition"), "attachment;") {
				t.Errorf("downloaded %d bytes with %v", len(file.Body), file.Header)
			}
			for _, missing := range []string{"default.a/files/" + id, "default.a/files/" + id + "/3", "default.b/files/" + id + "/0"} {
				api.Do(http.StatusNotFound, http.MethodGet, "/chats/"+missing, nil)
			}

			api.Post(http.StatusOK, "/erasures", operator.Body{"bot": "web", "person": "@operator"})
			tab.Until("reset", "")
			api.Do(http.StatusNotFound, http.MethodGet, "/chats/default.a/files/"+id+"/0", nil)
		})
	}
}

func TestWebChatRefusesABadFormWithItsReason(t *testing.T) {
	s := start(t, withToken(rig.Options{}))
	file := formPart{"file", "a.txt", "a"}
	for reason, parts := range map[string][]formPart{
		"text is empty":             nil,
		"at most 30 files":          slices.Repeat([]formPart{file}, 31),
		"limit of 255 characters":   {{"file", strings.Repeat("名", 256), "a"}},
		"must be in the field file": {{"files", "a.txt", "a"}},
		"needs a filename":          {{"file", "", "a"}},
		"unknown field":             {file, {"txt", "", "a"}},
		"more than once":            {file, {"id", "", "two"}},
		"text must be UTF-8":        {{"text", "", "\xff"}},
		"moa must be":               {file, {"moa", "", "yes"}},
		"language must be":          {file, {"language", "", "fr"}},
	} {
		response := s.postForm("default.a", append(parts, formPart{"id", "", "one"})...)
		if response.Status != http.StatusBadRequest || !strings.Contains(response.Body, reason) {
			t.Errorf("want %q, got %d %s", reason, response.Status, response.Body)
		}
	}
	s.operator().Get("/chats/default.a/messages").Expect(t, "items.*.id", "")
}

func TestOnlyOperatorsSeeTheProvidersError(t *testing.T) {
	const cause = "no model of this name for this account"
	s := start(t, withToken(rig.Options{Script: always(model.Reply{Status: http.StatusNotFound, Text: cause})}))
	api := s.operator()
	direct := s.App.Direct("alice")
	direct.Say(question(1))
	conversation := api.Await("/unanswered", "items.0.reason", "failed").Text("items.0.conversation")
	api.Get("/conversations/%s/transcript", conversation).Expect(t, "items.0.error", cause+"…")
	s.toldSomething(direct)
	if said := fmt.Sprint(direct.Messages()); strings.Contains(said, cause) || !strings.Contains(said, "tell the operator") {
		t.Errorf("Alice was told %s", said)
	}

	tab := api.Follow("default.a")
	sayOnWeb(api, "default.a", "one", question(2))
	tab.Until("message", cause).Expect(t, "text", "Check its name and address…")
}
