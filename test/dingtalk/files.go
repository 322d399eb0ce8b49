package dingtalk

import (
	"crypto/rand"
	"io"
	"net/http"
	"strings"
)

const maxFileBytes = 20 << 20

// keep stores a file, and returns its code. The caller holds the lock.
func (s *Server) keep(f *File) string {
	code := "@" + rand.Text()
	s.files[code] = f
	return code
}

func (s *Server) upload(c call) (object, *refusal) {
	mediaType := c.URL.Query().Get("type")
	part, header, err := c.FormFile("media")
	if err != nil || (mediaType != "image" && mediaType != "file") {
		return nil, refuse("40004")
	}
	defer part.Close()
	data, err := io.ReadAll(part)
	if err != nil || len(data) == 0 || len(data) > maxFileBytes {
		return nil, refuse("40006")
	}
	file := &File{Name: header.Filename, Data: data, Picture: mediaType == "image"}
	if file.Picture && !strings.HasPrefix(http.DetectContentType(data), "image/") {
		return nil, refuse("40005")
	}
	return object{"errcode": 0, "errmsg": "ok", "type": mediaType, "media_id": s.keep(file)}, nil
}

func (s *Server) issueDownloadURL(c call) (object, *refusal) {
	var body struct{ DownloadCode, RobotCode string }
	if refused := c.decode(&body, "downloadCode", "robotCode"); refused != nil {
		return nil, refused
	}
	if s.files[body.DownloadCode] == nil || body.RobotCode != s.ClientID {
		return nil, refuse("invalidParameter.robotCode.downloadCode")
	}
	return object{"downloadUrl": s.URL + "/files/" + body.DownloadCode + ".file?Signature=" + rand.Text()}, nil
}

// serveFile stands for the object store, where a Content-Type header breaks the address's signature.
func (s *Server) serveFile(w http.ResponseWriter, req *http.Request) {
	s.mu.Lock()
	file := s.files[strings.TrimSuffix(req.PathValue("name"), ".file")]
	s.mu.Unlock()
	if file == nil || req.Header.Get("Content-Type") != "" || !req.URL.Query().Has("Signature") {
		w.WriteHeader(http.StatusForbidden)
		return
	}
	_, _ = w.Write(file.Data) // the client may have gone
}
