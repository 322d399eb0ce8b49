package wecom

import (
	"bytes"
	"encoding/json"

	"gatewayd/internal/chat"
)

// The commands that the bot sends. They are also the values of the calls metric's operation label.
const (
	cmdSubscribe    = "aibot_subscribe"
	cmdPing         = "ping"
	cmdReply        = "aibot_respond_msg"
	cmdWelcome      = "aibot_respond_welcome_msg"
	cmdUpdateCard   = "aibot_respond_update_msg"
	cmdPush         = "aibot_send_msg"
	cmdUploadInit   = "aibot_upload_media_init"
	cmdUploadChunk  = "aibot_upload_media_chunk"
	cmdUploadFinish = "aibot_upload_media_finish"
)

// The commands that WeCom sends.
const (
	cmdMessage = "aibot_msg_callback"
	cmdEvent   = "aibot_event_callback"
)

func operations() []string {
	return []string{cmdSubscribe, cmdPing, cmdReply, cmdWelcome, cmdUpdateCard, cmdPush, cmdUploadInit, cmdUploadChunk, cmdUploadFinish}
}

type headers struct {
	RequestID string `json:"req_id"`
}

// An outgoingFrame is a command to WeCom.
type outgoingFrame struct {
	Cmd     string  `json:"cmd"`
	Headers headers `json:"headers"`
	Body    any     `json:"body,omitempty"`
}

// An incomingFrame is a callback or, if it has no Cmd, the answer to a command.
type incomingFrame struct {
	Cmd     string          `json:"cmd"`
	Headers headers         `json:"headers"`
	Body    json.RawMessage `json:"body"`
	Code    int             `json:"errcode"`
	Text    string          `json:"errmsg"`
}

// decodeFrame first drops control characters, which WeCom passes on from people's text without the escapes that JSON requires.
func decodeFrame(data []byte) (frame incomingFrame, err error) {
	data = bytes.Map(func(r rune) rune {
		if r < ' ' {
			return -1
		}
		return r
	}, data)
	err = json.Unmarshal(data, &frame)
	return frame, err
}

// err returns the refusal in an answer, or nil.
func (f incomingFrame) err() error {
	if f.Code == 0 {
		return nil
	}
	return &refusal{code: f.Code, text: f.Text}
}

// A messageBody is the body of a reply or a push. Type names the one field that holds its content.
type messageBody struct {
	ChatID   string        `json:"chatid,omitempty"`
	ChatType int           `json:"chat_type,omitempty"`
	Type     string        `json:"msgtype"`
	Text     *textContent  `json:"text,omitempty"`
	Markdown *textContent  `json:"markdown,omitempty"`
	Stream   *streamFrame  `json:"stream,omitempty"`
	Card     *templateCard `json:"template_card,omitempty"`
	Image    *mediaRef     `json:"image,omitempty"`
	File     *mediaRef     `json:"file,omitempty"`
}

type textContent struct {
	Content string `json:"content"`
}

// A streamFrame replaces the whole text of its stream.
type streamFrame struct {
	ID      string `json:"id"`
	Content string `json:"content"`
	Finish  bool   `json:"finish"`
	// Feedback has WeCom show its own thumbs, and name this id when one is pressed.
	Feedback feedbackRef `json:"feedback,omitzero"`
}

func (f streamFrame) body() messageBody { return messageBody{Type: "stream", Stream: &f} }

type feedbackRef struct {
	ID chat.Thumbs `json:"id"`
}

type mediaRef struct {
	ID string `json:"media_id"`
}
