package wire

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"maps"
	"mime/multipart"
	"net/http"
	"net/textproto"
	"net/url"
	"slices"

	"gatewayd/internal/llm"
)

// maxTranscription bounds the response, at many times the words that the largest recording can hold.
const maxTranscription = 1 << 20

// An audioFormat is recognised by a signature at an offset. Services go by the file's
// name, and chat platforms give a voice note none, or one that does not match its content.
type audioFormat struct {
	offset               int
	signature            string
	extension, mediaType string
}

var audioFormats = []audioFormat{
	{0, "OggS", "ogg", "audio/ogg"},
	{0, "\x1a\x45\xdf\xa3", "webm", "audio/webm"},
	{4, "ftyp", "m4a", "audio/mp4"},
	{8, "WAVE", "wav", "audio/wav"},
	{0, "fLaC", "flac", "audio/flac"},
}

// formatOf takes a recording with no known signature for MP3, which need not have one.
func formatOf(audio io.ReaderAt) audioFormat {
	head := make([]byte, 12)
	_, _ = audio.ReadAt(head, 0) // a short head matches nothing
	for _, format := range audioFormats {
		if bytes.HasPrefix(head[format.offset:], []byte(format.signature)) {
			return format
		}
	}
	return audioFormat{extension: "mp3", mediaType: "audio/mpeg"}
}

// SendAudio implements [llm.TranscriptionProvider], in OpenAI's protocol. The recording is read as it is sent.
func (e *Endpoint) SendAudio(ctx context.Context, model, key string, audio *io.SectionReader) (string, error) {
	request, err := e.newAudioRequest(ctx, model, key, audio)
	if err != nil {
		return "", unreachable(err)
	}
	response, err := e.client.Do(request)
	if err != nil {
		return "", unreachable(err)
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return "", refusalOf(response)
	}
	var transcription struct{ Text *string }
	err = json.NewDecoder(io.LimitReader(response.Body, maxTranscription)).Decode(&transcription)
	if err != nil || transcription.Text == nil {
		return "", &llm.Error{Kind: llm.NoResponse, Detail: "the answer is not a transcription"}
	}
	return *transcription.Text, nil
}

func (e *Endpoint) newAudioRequest(ctx context.Context, model, key string, audio *io.SectionReader) (*http.Request, error) {
	address, err := url.JoinPath(e.baseURL, "audio/transcriptions")
	if err != nil {
		return nil, err
	}
	// The form is written without the recording, which is then read in between its two halves.
	var written bytes.Buffer
	form := multipart.NewWriter(&written)
	if err := e.beginAudioForm(form, model, formatOf(audio)); err != nil {
		return nil, err
	}
	middle := written.Len()
	if err := form.Close(); err != nil {
		return nil, err
	}
	before, after := written.Bytes()[:middle], written.Bytes()[middle:]
	body := io.MultiReader(bytes.NewReader(before), io.NewSectionReader(audio, 0, audio.Size()), bytes.NewReader(after))
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, body)
	if err != nil {
		return nil, err
	}
	request.ContentLength = int64(written.Len()) + audio.Size()
	header := Bearer(key)
	header.Set("Content-Type", form.FormDataContentType())
	e.setHeaders(request, header)
	return request, nil
}

// beginAudioForm writes the form up to the content of its file. Each member of extra_body, such as language, is a field.
func (e *Endpoint) beginAudioForm(form *multipart.Writer, model string, format audioFormat) error {
	fields := map[string]string{}
	for name, value := range e.extra {
		var text string
		if json.Unmarshal(value, &text) != nil {
			text = string(value)
		}
		fields[name] = text
	}
	fields["model"] = model
	fields["response_format"] = "json"
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if err := form.WriteField(name, fields[name]); err != nil {
			return err
		}
	}
	_, err := form.CreatePart(textproto.MIMEHeader{
		"Content-Disposition": {multipart.FileContentDisposition("file", "voice."+format.extension)},
		"Content-Type":        {format.mediaType},
	})
	return err
}
