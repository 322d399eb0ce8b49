package dingtalk

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"strings"

	"gatewayd/internal/chat"
	"gatewayd/internal/platforms"
)

const maxUploadBytes = 20 << 20

// fileForm is the form in which a file is sent. By default a picture is shown as one, and anything else is a file.
type fileForm string

const (
	asFile fileForm = "file"
	// asArchive is for a type of file that DingTalk has refused.
	asArchive fileForm = "zip"
)

func checkUpload(f *chat.Upload) error {
	if f != nil && (f.Content.Size() == 0 || f.Content.Size() > maxUploadBytes) {
		return fmt.Errorf("the file has %d bytes; DingTalk takes from 1 byte to %d MB", f.Content.Size(), maxUploadBytes>>20)
	}
	return nil
}

func isPicture(content chat.Content) bool {
	switch platforms.MediaType(content) {
	case "image/png", "image/jpeg", "image/gif":
		return true
	}
	return false
}

// fileType returns the extension of a name, without its dot.
func fileType(name string) string { return strings.ToLower(strings.TrimPrefix(path.Ext(name), ".")) }

// fallbackFile returns a part that sends a rejected file in the next form, if there is one.
func fallbackFile(p chat.Part, f partFormat) []chat.Part {
	switch {
	case f.File == "" && isPicture(p.File.Content):
		f.File = asFile
	case f.File != asArchive && fileType(p.File.Name) != "zip":
		f.File = asArchive
	default:
		return nil
	}
	next := newPart(p.Key+"/"+string(f.File), p.To, "", f)
	next.File = p.File
	return []chat.Part{next}
}

// sendFile uploads a file and sends the message that shows it.
func (a *Adapter) sendFile(ctx context.Context, to target, file *chat.Upload, form fileForm) (chat.MessageID, error) {
	if !to.hasAPIRoute() {
		return "", errNoRoute
	}
	// The wait comes first, so that a busy group turns the reply away before the upload and not after it.
	if err := a.client.awaitChat(ctx, to); err != nil {
		return "", err
	}
	name := cmp.Or(breakClientLinks(strings.Join(strings.Fields(file.Name), " ")), "file")
	content := file.Content
	if form == asArchive {
		archive, err := zipped(name, content)
		if err != nil {
			return "", &unsentError{fmt.Errorf("put the file into an archive: %w", err)}
		}
		name += ".zip"
		content = archive
	}
	mediaType := "file"
	if form == "" && isPicture(content) {
		mediaType = "image"
	}
	mediaID, err := a.client.upload(ctx, mediaType, name, content)
	if err != nil {
		return "", &unsentError{err}
	}
	if mediaType == "image" {
		return a.sendByAPI(ctx, to, "sampleImageMsg", struct {
			MediaID string `json:"photoURL"`
		}{mediaID})
	}
	return a.sendByAPI(ctx, to, "sampleFile", struct {
		MediaID string `json:"mediaId"`
		Name    string `json:"fileName"`
		Type    string `json:"fileType"`
	}{mediaID, name, cmp.Or(fileType(name), "file")})
}

// zipped returns an archive that holds one file.
func zipped(name string, content chat.Content) (chat.Content, error) {
	var buffer bytes.Buffer
	archive := zip.NewWriter(&buffer)
	entry, err := archive.Create(path.Base(name))
	if err != nil {
		return nil, err
	}
	if _, err := io.Copy(entry, io.NewSectionReader(content, 0, content.Size())); err != nil {
		return nil, err
	}
	if err := archive.Close(); err != nil {
		return nil, err
	}
	return bytes.NewReader(buffer.Bytes()), nil
}

func (c *client) upload(ctx context.Context, mediaType, name string, content chat.Content) (mediaID string, err error) {
	var answer struct {
		MediaID string `json:"media_id"`
	}
	form := platforms.NewForm(nil, "media", name, content)
	if err := c.callOAPI(ctx, opUpload, "/media/upload", url.Values{"type": {mediaType}}, form, &answer); err != nil {
		return "", err
	}
	if answer.MediaID == "" {
		return "", errNotDingTalkResponse
	}
	return answer.MediaID, nil
}

// Download copies an attachment to w. The file's address is signed, so no token is sent to it.
func (a *Adapter) Download(ctx context.Context, attachment chat.Attachment, w io.Writer, limit int64) error {
	var address string
	err := lookUp(ctx, func() (err error) {
		address, err = a.client.downloadURL(ctx, attachment.Key)
		return err
	})
	if err != nil {
		return err
	}
	return a.client.do(ctx, request{op: opDownload, method: http.MethodGet, url: address, read: func(resp response) error {
		switch {
		case resp.status != http.StatusOK:
			return &apiError{status: resp.status}
		case resp.length > limit:
			return chat.ErrTooLarge
		}
		return platforms.CopyAtMost(w, resp.body, limit)
	}})
}

func (c *client) downloadURL(ctx context.Context, code string) (string, error) {
	body := struct {
		Code      string `json:"downloadCode"`
		RobotCode string `json:"robotCode"`
	}{code, c.config.ClientID}
	var answer struct{ DownloadURL string }
	if err := c.callAPI(ctx, opDownloadURL, http.MethodPost, "/v1.0/robot/messageFiles/download", body, &answer); err != nil {
		return "", err
	}
	if answer.DownloadURL == "" {
		return "", errNotDingTalkResponse
	}
	return answer.DownloadURL, nil
}
