package model

import (
	"io"
	"net/http"
	"path"
	"strings"
)

// oggSignature begins an Ogg file, which is what Feishu and Telegram record.
const oggSignature = "OggS"

// Speech returns a recording in which the server hears words.
func Speech(words string) []byte { return []byte(oggSignature + words) }

// Garbled is a recording that the server cannot decode.
var Garbled = []byte("no audio")

// Transcriptions counts the recordings that the server has transcribed.
func (s *Server) Transcriptions() int { return int(s.transcriptions.Load()) }

// transcribe hears the words of a [Speech], and none in a WAV file. Like OpenAI's, it takes the format from the file's name.
func (s *Server) transcribe(w http.ResponseWriter, r *http.Request) {
	file, header, err := r.FormFile("file")
	if err != nil || r.FormValue("model") == "" {
		writeError(w, http.StatusBadRequest, "invalid_request_error", "file and model are required")
		return
	}
	defer file.Close()
	content, _ := io.ReadAll(file) // the form is in memory
	words, isOgg := strings.CutPrefix(string(content), oggSignature)
	switch extension := path.Ext(header.Filename); {
	case isOgg && extension == ".ogg":
	case strings.HasPrefix(words, "RIFF") && extension == ".wav":
		words = ""
	default:
		writeError(w, http.StatusBadRequest, "invalid_value", "Audio file might be corrupted or unsupported")
		return
	}
	s.transcriptions.Add(1)
	writeJSON(w, http.StatusOK, object{"text": words})
}
