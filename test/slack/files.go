package slack

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"
	"time"
)

// shareDelay is the time between the response to files.completeUploadExternal and the file's message.
const shareDelay = 50 * time.Millisecond

// File is an image or a file in a chat.
type File struct {
	Name string
	Data []byte
	// URL, if set, is given to bots in place of the file's real address.
	URL string
}

type storedFile struct {
	File
	id, url   string
	length    int // the length that the uploader announced
	completed bool
	chat      *Chat
	message   *message
}

func (s *Server) store(f File) *storedFile {
	id := newID("F")
	s.files[id] = &storedFile{File: f, id: id, url: cmp.Or(f.URL, s.URL+"/files-pri/"+id), length: len(f.Data)}
	return s.files[id]
}

func (m *message) attach(c *Chat, f *storedFile) {
	m.file = f
	m.File = new(f.File)
	f.chat = c
	f.message = m
	f.completed = true
}

// clipName is the name of every audio clip that a person records.
const clipName = "audio_message.mp4"

func (f *storedFile) toJSON() object {
	file := object{
		"id": f.id, "name": f.Name, "title": f.Name, "size": f.length, "mode": "hosted", "is_external": false,
		"mimetype":    cmp.Or(mime.TypeByExtension(path.Ext(f.Name)), "application/octet-stream"),
		"url_private": f.url, "url_private_download": f.url,
	}
	if f.Name == clipName {
		file["subtype"] = "slack_audio"
		file["mimetype"] = "video/mp4"
	}
	return file
}

func (s *Server) fileInfo(c *call) (object, error) {
	f := s.files[c.Get("file")]
	if f == nil {
		return nil, apiError("file_not_found")
	}
	file := f.toJSON()
	if f.chat != nil {
		visibility := map[bool]string{true: "private", false: "public"}[f.chat.direct]
		file["shares"] = object{visibility: object{f.chat.ID: []object{{"ts": f.message.ID}}}}
	}
	return object{"file": file}, nil
}

func (s *Server) uploadURL(c *call) (object, error) {
	length, err := strconv.Atoi(c.Get("length"))
	if err != nil || length < 1 || c.Get("filename") == "" {
		return nil, apiError("invalid_arguments")
	}
	f := s.store(File{Name: c.Get("filename")})
	f.length = length
	return object{"file_id": f.id, "upload_url": s.URL + "/upload/v1/" + f.id}, nil
}

// receiveUpload accepts a multipart form or raw bytes.
func (s *Server) receiveUpload(w http.ResponseWriter, r *http.Request) {
	var body io.Reader = r.Body
	if form, err := r.MultipartReader(); err == nil {
		body, err = form.NextPart()
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
	}
	data, err := io.ReadAll(body)
	s.mu.Lock()
	defer s.mu.Unlock()
	f := s.files[r.PathValue("id")]
	if err != nil || f == nil || f.completed || len(data) != f.length {
		http.Error(w, "bad upload", http.StatusBadRequest)
		return
	}
	f.Data = data
	fmt.Fprintf(w, "OK - %d", len(data))
}

// completeUpload succeeds once for each file. Like Slack, it posts the file only after it has responded.
func (s *Server) completeUpload(c *call) (object, error) {
	var files []struct{ ID, Title string }
	if json.Unmarshal([]byte(c.Get("files")), &files) != nil || len(files) != 1 {
		return nil, apiError("invalid_arguments")
	}
	f := s.files[files[0].ID]
	if f == nil || f.Data == nil || f.completed {
		return nil, apiError("file_not_found")
	}
	chat, err := s.chatOf(c, "channel_id")
	if err != nil {
		return nil, err
	}
	m := botMessage(c.app)
	if c.Get("initial_comment") != "" || c.Get("blocks") != "" {
		caption, err := readContent(c.Get("initial_comment"), c.Get("blocks"), true)
		if err != nil {
			return nil, err
		}
		m.setContent(caption)
	}
	f.completed = true
	s.spawn(func() {
		s.sleep(shareDelay)
		s.mu.Lock()
		defer s.mu.Unlock()
		m.attach(chat, f)
		chat.add(m, c.Get("thread_ts"))
	})
	return object{"files": []object{{"id": f.id, "title": files[0].Title}}}, nil
}

// serveFile redirects a caller who may not read the file to the sign-in page, which responds with 200.
func (s *Server) serveFile(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	f := s.files[r.PathValue("id")]
	allowed := f != nil && f.chat != nil && slices.ContainsFunc(f.chat.apps, func(a *App) bool {
		return tokenOf(r) == a.BotToken && !a.revoked && a.hasScope("files:read")
	})
	s.mu.Unlock()
	if !allowed {
		http.Redirect(w, r, "/?redir="+url.QueryEscape(r.URL.Path), http.StatusFound)
		return
	}
	_, _ = w.Write(f.Data) // the caller may be gone
}

func signInPage(w http.ResponseWriter, _ *http.Request) {
	fmt.Fprint(w, "<!DOCTYPE html><title>Sign in</title>")
}
