package feishu

import (
	"cmp"
	"io"
	"mime"
	"net/http"
)

// File is an image or a file in a chat.
type File struct {
	Name string
	Data []byte

	uploader *App
}

func (f File) writeTo(w http.ResponseWriter) {
	w.Header().Set("Content-Type", http.DetectContentType(f.Data))
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": f.Name}))
	_, _ = w.Write(f.Data) // the client may have gone
}

// store keeps an "image" or a "file" and returns its key.
func (s *Server) store(kind string, f File) string {
	key := newID(map[string]string{"image": "img_v3_", "file": "file_v3_"}[kind])
	s.files[key] = f
	return key
}

func (s *Server) upload(kind string, limit int) handler {
	return func(c *call) (any, *apiError) {
		form, err := c.MultipartReader()
		if err != nil {
			return nil, errBadUpload
		}
		fields := map[string][]byte{}
		for part, err := form.NextPart(); err == nil; part, err = form.NextPart() {
			fields[part.FormName()], _ = io.ReadAll(part) // the body is already in memory
		}
		data, present := fields[kind]
		switch {
		case !present || len(fields[kind+"_type"]) == 0:
			return nil, errBadUpload
		case len(data) == 0:
			return nil, errEmptyFile
		case len(data) > limit:
			return nil, errFileTooLarge
		}
		file := File{Name: cmp.Or(string(fields["file_name"]), kind), Data: data, uploader: c.app}
		return object{kind + "_key": s.store(kind, file)}, nil
	}
}

func (s *Server) downloadOwn(c *call) (any, *apiError) {
	file := s.files[c.PathValue("key")]
	if file.uploader != c.app {
		return nil, errNotUploader
	}
	return file, nil
}

func (s *Server) downloadResource(c *call, m *message) (any, *apiError) {
	if kind := c.URL.Query().Get("type"); kind != "image" && kind != "file" {
		return nil, errBadUpload
	}
	file, ok := s.files[c.PathValue("key")]
	if !ok || !m.holdsResource(c.PathValue("key")) {
		return nil, errNotInMessage
	}
	return file, nil
}
