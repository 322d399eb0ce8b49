package api

import (
	"errors"
	"io"
	"io/fs"
	"mime"
	"mime/multipart"
	"net/http"
	"os"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-chi/chi/v5"

	"gatewayd/internal/chat"
	"gatewayd/internal/server/rest"
)

const (
	maxFiles     = 30
	maxFileBytes = chat.MaxWebAttachmentMB << 20 // of all the files of a message
	maxFileName  = 255
	// maxFormMemory is how much of a form's files is held in memory. The rest goes to temporary files.
	maxFormMemory = 1 << 20
)

// formOrJSON chooses between two handlers by the type of a request's body.
func formOrJSON(form, json http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); mediaType == "multipart/form-data" {
			form(w, r)
		} else {
			json(w, r)
		}
	}
}

// postChatForm is postChatMessage for a multipart form, which can carry files.
func (a *API) postChatForm(r *request) (any, error) {
	in := a.writableChat(r, chi.URLParam(r.Request, "chat"))
	if r.err != nil {
		return nil, r.err
	}
	form, err := r.readForm()
	if err != nil {
		return nil, err
	}
	defer func() { _ = form.RemoveAll() }() // a temporary file that stays does not fail the message
	body := r.chatFormFields(form)
	var files []chat.SubmittedFile
	for _, header := range r.chatFormFiles(form) {
		file, err := header.Open()
		if err != nil {
			return nil, err
		}
		defer file.Close()
		files = append(files, chat.SubmittedFile{Name: header.Filename, Content: io.NewSectionReader(file, 0, header.Size)})
	}
	return a.say(r, in, body, files)
}

func (r *request) readForm() (*multipart.Form, error) {
	const limit = maxFileBytes + maxBody
	if r.ContentLength > limit {
		return nil, filesTooLarge()
	}
	_ = http.NewResponseController(r.w).SetReadDeadline(time.Now().Add(transferTimeout)) // it fails only for a test's recorder
	r.Body = http.MaxBytesReader(r.w, r.Body, limit)
	err := r.ParseMultipartForm(maxFormMemory)
	_, tooLarge := errors.AsType[*http.MaxBytesError](err)
	_, diskFailed := errors.AsType[*fs.PathError](err)
	switch {
	case err == nil || diskFailed:
		return r.MultipartForm, err
	case tooLarge:
		return nil, filesTooLarge()
	case errors.Is(err, multipart.ErrMessageTooLarge):
		return nil, rest.Refuse(http.StatusRequestEntityTooLarge, "the form has too many parts, or too long a text")
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, rest.Refuse(http.StatusRequestTimeout, "the body took too long to arrive")
	}
	return nil, rest.Refuse(http.StatusBadRequest, "the body is not a multipart form: %v", err)
}

func filesTooLarge() error {
	return rest.Refuse(http.StatusRequestEntityTooLarge, "the files are over the limit of %d MiB for one message", chat.MaxWebAttachmentMB)
}

func (r *request) chatFormFields(form *multipart.Form) (body chatMessageBody) {
	for name, values := range form.Value {
		r.expect(len(values) == 1, "%q is given more than once", name)
		switch value := values[0]; name {
		case "id":
			body.ID = value
		case "text":
			r.expect(utf8.ValidString(value), "text must be UTF-8")
			body.Text = strings.ReplaceAll(value, "\r\n", "\n") // a browser sends each line break of a form as CRLF
		case "moa":
			r.expect(value == "true" || value == "false", "moa must be true or false")
			body.Moa = value == "true"
		case "language":
			body.Language = value
		case "file":
			r.refuse(http.StatusBadRequest, "a file needs a filename")
		default:
			r.refuse(http.StatusBadRequest, "the form has the unknown field %q", name)
		}
	}
	return body
}

// chatFormFiles returns a form's files, or none if the request is refused.
func (r *request) chatFormFiles(form *multipart.Form) []*multipart.FileHeader {
	for name := range form.File {
		r.expect(name == "file", "a file must be in the field file, not in %q", name)
	}
	files := form.File["file"]
	r.expect(len(files) <= maxFiles, "a message may have at most %d files", maxFiles)
	var total int64
	for _, file := range files {
		file.Filename = strings.ReplaceAll(file.Filename, "%22", `"`) // browsers and curl escape a quotation mark so
		r.expect(utf8.ValidString(file.Filename), "a file's name must be UTF-8")
		r.expect(utf8.RuneCountInString(file.Filename) <= maxFileName, "a file's name is over the limit of %d characters", maxFileName)
		total += file.Size
	}
	if total > maxFileBytes && r.err == nil {
		r.err = filesTooLarge()
	}
	if r.err != nil {
		return nil
	}
	return files
}
