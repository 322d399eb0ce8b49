package wecom

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/md5"
	"crypto/rand"
	"encoding/base64"
	"encoding/hex"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"
)

const (
	maxChunks        = 100
	maxChunkBytes    = 512 << 10
	paddingBlock     = 32
	uploadsPerMinute = 30
)

// File is a file in a chat.
type File struct {
	Type string // "file", "image" or "video"; empty is "file"
	Name string
	Data []byte
}

type mediaLink struct {
	URL    string `json:"url"`
	AESKey string `json:"aeskey"`
}

type servedFile struct {
	name      string
	encrypted []byte
	sent      time.Time
}

// serve encrypts a file that a person sends, and returns its link. The key lacks its padding, as WeCom's may.
func (s *Server) serve(f File) *mediaLink {
	key := make([]byte, 32)
	rand.Read(key)
	padding := paddingBlock - len(f.Data)%paddingBlock
	data := slices.Concat(f.Data, bytes.Repeat([]byte{byte(padding)}, padding))
	block, _ := aes.NewCipher(key) // the key has a valid size
	cipher.NewCBCEncrypter(block, key[:aes.BlockSize]).CryptBlocks(data, data)

	id := rand.Text()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.files[id] = servedFile{name: f.Name, encrypted: data, sent: time.Now()}
	return &mediaLink{URL: s.URL + "/files/" + id + "?sign=" + rand.Text(), AESKey: base64.RawStdEncoding.EncodeToString(key)}
}

func (s *Server) serveFile(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	file, found := s.files[r.PathValue("id")]
	expired := time.Since(file.sent) > s.settings.LinkLifetime
	s.mu.Unlock()
	if !found || expired {
		http.Error(w, "Request has expired", http.StatusForbidden)
		return
	}
	w.Header().Set("Content-Disposition", `attachment; filename="`+url.PathEscape(file.name)+`"`)
	w.Header().Set("Content-Length", strconv.Itoa(len(file.encrypted)))
	_, _ = w.Write(file.encrypted) // the bot may want only the headers
}

type uploadFields struct {
	MediaType string `json:"type"`
	Name      string `json:"filename"`
	Size      int    `json:"total_size"`
	Chunks    int    `json:"total_chunks"`
	MD5       string `json:"md5"`
	UploadID  string `json:"upload_id"`
	Index     int    `json:"chunk_index"`
	Data      []byte `json:"base64_data"`
}

type upload struct {
	uploadFields
	chunks [][]byte
}

type uploadAnswer struct {
	UploadID string `json:"upload_id,omitempty"`
	MediaID  string `json:"media_id,omitempty"`
}

func (s *Server) startUploadLocked(f uploadFields) (uploadAnswer, *refusal) {
	limits := map[string]int{"file": 20 << 20, "image": 10 << 20, "video": 10 << 20, "voice": 2 << 20}
	if f.Name == "" || f.Size < 5 || f.Size > limits[f.MediaType] || f.Chunks < 1 || f.Chunks > maxChunks {
		return uploadAnswer{}, &refusal{40006, "invalid file type, name or size"}
	}
	if s.settings.RateLimits && reached(s.uploadedAt, uploadsPerMinute, time.Minute) {
		return uploadAnswer{}, &refusal{45009, "api freq out of limit"}
	}
	s.uploadedAt = append(s.uploadedAt, time.Now())
	id := rand.Text()
	s.uploads[id] = &upload{f, make([][]byte, f.Chunks)}
	return uploadAnswer{UploadID: id}, nil
}

func (s *Server) addChunkLocked(f uploadFields) *refusal {
	u := s.uploads[f.UploadID]
	if u == nil || f.Index < 0 || f.Index >= len(u.chunks) || len(f.Data) > maxChunkBytes {
		return &refusal{40058, "invalid upload_id, chunk_index or chunk size"}
	}
	u.chunks[f.Index] = f.Data
	return nil
}

func (s *Server) finishUploadLocked(id string) (uploadAnswer, *refusal) {
	u := s.uploads[id]
	if u == nil {
		return uploadAnswer{}, &refusal{40058, "invalid upload_id"}
	}
	delete(s.uploads, id)
	data := slices.Concat(u.chunks...)
	sum := md5.Sum(data)
	if len(data) != u.Size || (u.MD5 != "" && u.MD5 != hex.EncodeToString(sum[:])) {
		return uploadAnswer{}, &refusal{40058, "the chunks do not match total_size or md5"}
	}
	mediaID := rand.Text()
	s.media[mediaID] = &File{Type: u.MediaType, Name: u.Name, Data: data}
	return uploadAnswer{MediaID: mediaID}, nil
}
