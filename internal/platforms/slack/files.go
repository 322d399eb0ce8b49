package slack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	slackapi "github.com/slack-go/slack"

	"gatewayd/internal/chat"
	"gatewayd/internal/outbound"
	"gatewayd/internal/platforms"
)

const (
	maxFileName  = 200 // characters
	maxRedirects = 3
	// shareWait is how long to wait for the message that shows a file.
	shareWait = 5 * time.Second
)

// sendFile uploads a file and shares it, with a caption whose block id is key.
// The ts is empty if the message does not appear within shareWait.
func (c *client) sendFile(ctx context.Context, to location, key string, file *chat.Upload) (ts string, err error) {
	name := platforms.Truncate(breakTags(cmp.Or(file.Name, "file")), maxFileName)
	// The upload counts as a message too, so that a busy channel turns the reply away before the upload and not after it.
	if err := c.awaitChannel(ctx, to.Channel); err != nil {
		return "", err
	}
	id, err := c.upload(ctx, name, file.Content)
	if err != nil {
		return "", &unsentError{err}
	}
	if err := c.awaitChannel(chat.WithoutDeferral(ctx), to.Channel); err != nil {
		return "", err
	}
	err = c.call(ctx, opShare, func(ctx context.Context) error {
		shared, err := c.api.CompleteUploadExternalContext(ctx, slackapi.CompleteUploadExternalParameters{
			Files: []slackapi.FileSummary{{ID: id, Title: name}}, Channel: to.Channel, ThreadTimestamp: to.Thread,
			Blocks: slackapi.Blocks{BlockSet: []slackapi.Block{literalBlock(key, name)}},
		})
		if err == nil && len(shared.Files) == 0 {
			err = errNotSlackResponse
		}
		return err
	})
	if err != nil {
		return "", err
	}
	return c.awaitShare(ctx, id, to.Channel), nil
}

func (c *client) upload(ctx context.Context, name string, content chat.Content) (id string, err error) {
	slot, err := callForResult(ctx, c, opUploadURL, func(ctx context.Context) (*slackapi.GetUploadURLExternalResponse, error) {
		return c.api.GetUploadURLExternalContext(ctx, slackapi.GetUploadURLExternalParameters{FileName: name, FileSize: int(content.Size())})
	})
	if err != nil {
		return "", err
	}
	// The upload URL authorizes the request by itself, so the token is not sent.
	return slot.FileID, c.call(ctx, opUpload, func(ctx context.Context) error {
		req, err := platforms.NewBody("application/octet-stream", content).NewRequest(ctx, http.MethodPost, slot.UploadURL)
		if err != nil {
			return err
		}
		resp, err := c.http.Do(req)
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		return statusError(resp)
	})
}

// awaitShare waits for the message that shows a file, and returns its ts if it appears. Slack posts
// that message only after it has answered the call, so the next part could otherwise arrive first.
func (c *client) awaitShare(ctx context.Context, id, channel string) (ts string) {
	ctx, cancel := context.WithTimeout(ctx, shareWait)
	defer cancel()
	backoff := outbound.Backoff{First: 250 * time.Millisecond, Max: 2 * time.Second}
	for attempt := 1; outbound.Sleep(ctx, backoff.After(attempt)); attempt++ {
		file, err := c.fileInfo(ctx, id)
		if err != nil {
			break
		}
		if shares := slices.Concat(file.Shares.Public[channel], file.Shares.Private[channel]); len(shares) > 0 {
			return shares[0].Ts
		}
	}
	return ""
}

func (c *client) fileInfo(ctx context.Context, id string) (*slackapi.File, error) {
	return callForResult(ctx, c, opFileInfo, func(ctx context.Context) (*slackapi.File, error) {
		file, _, _, err := c.api.GetFileInfoContext(ctx, id, 1, 1)
		return file, err
	})
}

// Download copies an attachment to w. The token goes only to Slack's file hosts or the configured domain.
func (a *Adapter) Download(ctx context.Context, attachment chat.Attachment, w io.Writer, limit int64) error {
	file, err := a.client.fileInfo(ctx, attachment.Key)
	if err != nil {
		return err
	}
	if int64(file.Size) > limit {
		return chat.ErrTooLarge
	}
	return a.client.call(ctx, opDownload, func(ctx context.Context) error {
		resp, err := a.client.openFile(ctx, cmp.Or(file.URLPrivateDownload, file.URLPrivate))
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		if err := statusError(resp); err != nil {
			return err
		}
		return platforms.CopyAtMost(w, resp.Body, limit)
	})
}

// openFile requests a file. It follows redirects itself, to check each host before it sends the token.
func (c *client) openFile(ctx context.Context, address string) (*http.Response, error) {
	for range 1 + maxRedirects {
		req, err := c.authorizedGet(ctx, address)
		switch {
		case err != nil:
			return nil, err
		case req.URL.Query().Has("redir"):
			return nil, errors.New("the bot may not read the file: Slack asks it to sign in")
		case !c.config.trustsHost(req.URL):
			return nil, fmt.Errorf("the file is at %q, which is not one of Slack's file hosts", req.URL.Host)
		}
		resp, err := c.http.Do(req)
		if err != nil {
			return nil, err
		}
		next, err := resp.Location()
		if err != nil || resp.StatusCode == http.StatusOK {
			return resp, nil
		}
		resp.Body.Close()
		address = next.String()
	}
	return nil, errors.New("too many redirects")
}
