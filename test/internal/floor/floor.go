// Package floor is the least a gateway can do: acknowledge an event, call the
// model once and send its reply, with no history, storage or retry. It marks
// the limit in benchmarks and shows that the scenarios can fail.
package floor

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"

	"gatewayd/test/internal/frame"

	"github.com/gorilla/websocket"
)

type object = map[string]any

// Gateway is the floor's configuration.
type Gateway struct {
	FeishuURL, ModelURL string
	AppID, AppSecret    string
}

var client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 128}}

// Run serves until the connection breaks.
func (g Gateway) Run() error {
	var auth struct {
		Token string `json:"tenant_access_token"`
	}
	var endpoint struct{ Data struct{ URL string } }
	if err := post(g.FeishuURL+"/open-apis/auth/v3/tenant_access_token/internal", "", object{"app_id": g.AppID, "app_secret": g.AppSecret}, &auth); err != nil {
		return err
	}
	if err := post(g.FeishuURL+"/callback/ws/endpoint", "", object{"AppID": g.AppID, "AppSecret": g.AppSecret}, &endpoint); err != nil {
		return err
	}
	conn, resp, err := new(websocket.Dialer).Dial(endpoint.Data.URL, nil)
	if err != nil {
		return err
	}
	resp.Body.Close()
	defer conn.Close()
	for {
		_, data, err := conn.ReadMessage()
		if err != nil {
			return err
		}
		f, err := frame.Unmarshal(data)
		if err != nil {
			return err
		}
		go func(event []byte) {
			if err := g.answer(event, auth.Token); err != nil {
				log.Print(err)
			}
		}(f.Payload)
		f.Payload = []byte(`{"code":200}`)
		if err := conn.WriteMessage(websocket.BinaryMessage, f.Marshal()); err != nil {
			return err
		}
	}
}

func (g Gateway) answer(event []byte, token string) error {
	var received struct {
		Event struct {
			Message struct {
				ID      string `json:"message_id"`
				Content string
			}
		}
	}
	var content struct{ Text string }
	message := &received.Event.Message
	if err := json.Unmarshal(event, &received); err != nil {
		return err
	}
	if err := json.Unmarshal([]byte(message.Content), &content); err != nil {
		return err
	}
	var completion struct {
		Choices [1]struct{ Message struct{ Content string } }
	}
	prompt := object{"model": "test-model", "messages": []object{{"role": "user", "content": content.Text}}}
	if err := post(g.ModelURL+"/chat/completions", "key-1", prompt, &completion); err != nil {
		return err
	}
	text, _ := json.Marshal(object{"text": completion.Choices[0].Message.Content})
	return post(g.FeishuURL+"/open-apis/im/v1/messages/"+message.ID+"/reply", token, object{"msg_type": "text", "content": string(text)}, &struct{}{})
}

func post(url, token string, request object, response any) error {
	body, _ := json.Marshal(request)
	req, err := http.NewRequest(http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Authorization", "Bearer "+token)
	resp, err := client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	body, err = io.ReadAll(resp.Body)
	if err != nil {
		return err
	}
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s: %s", url, resp.Status, body)
	}
	return json.Unmarshal(body, response)
}
