package openai

import (
	"bytes"
	"encoding/json"
	"strings"
)

// detail is an item of reasoning_details (OpenRouter, MiniMax). Its shape is the provider's.
type detail map[string]json.RawMessage

func (d detail) stringMember(member string) string {
	var value string
	_ = json.Unmarshal(d[member], &value) // empty if it is absent or no string
	return value
}

// detailAssembler joins streamed fragments into the reasoning_details that later requests must send back.
type detailAssembler []*partialDetail

type partialDetail struct {
	detail
	text strings.Builder
}

// textMember names the member of an item that arrives in pieces, if it has one.
func (d detail) textMember() string {
	return map[string]string{"reasoning.text": "text", "reasoning.summary": "summary"}[d.stringMember("type")]
}

// add takes a fragment and returns how many bytes it kept.
func (a *detailAssembler) add(fragment detail) (kept int) {
	if len(fragment) == 0 {
		return 0
	}
	member := fragment.textMember()
	if member == "" || len(*a) == 0 || !(*a)[len(*a)-1].isContinuedBy(fragment) {
		*a = append(*a, &partialDetail{detail: detail{}})
	}
	item := (*a)[len(*a)-1]
	for name, value := range fragment {
		old, known := item.detail[name]
		switch {
		case name == member:
			n, _ := item.text.WriteString(fragment.stringMember(name))
			kept += n
		case !known || len(value) > len(old) || string(old) == "null":
			item.detail[name] = value
			kept += len(name) + len(value)
		}
	}
	return kept
}

// isContinuedBy reports whether fragment belongs to this item. An item that has a signature is complete.
func (p *partialDetail) isContinuedBy(fragment detail) bool {
	return p.stringMember("signature") == "" && p.stringMember("type") == fragment.stringMember("type") &&
		bytes.Equal(p.detail["index"], fragment["index"])
}

func (a detailAssembler) result() json.RawMessage {
	if len(a) == 0 {
		return nil
	}
	var items []detail
	for _, item := range a {
		if member := item.textMember(); member != "" {
			item.detail[member], _ = json.Marshal(item.text.String()) // a string always encodes
		}
		items = append(items, item.detail)
	}
	encoded, _ := json.Marshal(items) // every value was decoded from JSON
	return encoded
}
