package api

import (
	"io"
	"mime"
	"net/http"
	"strconv"

	"github.com/go-chi/chi/v5"

	"gatewayd/internal/chat"
	"gatewayd/internal/server/rest"
)

func (a *API) downloadAttachment(r *request) (any, error) {
	in := r.chat()
	id := r.id()
	index := r.integer("index", chi.URLParam(r.Request, "index"), 0, maxFiles-1)
	if r.err != nil {
		return nil, r.err
	}
	if err := a.auditChatRead(r, in); err != nil {
		return nil, err
	}
	file, err := a.Store.WebChat().Attachment(r.Context(), in, id, int(index))
	return download(file), err
}

func (a *API) downloadFile(r *request) (any, error) {
	in := r.chat()
	id := r.id()
	if r.err != nil {
		return nil, r.err
	}
	if err := a.auditChatRead(r, in); err != nil {
		return nil, err
	}
	file, err := a.Store.WebChat().File(r.Context(), in, id)
	return download(file), err
}

// A download is a file that the browser saves and never opens as a page, whatever its extension.
type download chat.Upload

func (d download) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": d.Name}))
	w.Header().Set("Content-Length", strconv.FormatInt(d.Content.Size(), 10))
	content := io.NewSectionReader(d.Content, 0, d.Content.Size())
	for {
		rest.AllowWriting(w)
		if _, err := io.CopyN(w, content, 256<<10); err != nil { // after a failure, the client sees that the body is short
			return
		}
	}
}
