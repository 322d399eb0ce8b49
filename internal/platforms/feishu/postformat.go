package feishu

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
)

// post is the content of a rich-text message, whether sent or received.
type post struct {
	Title      string     `json:"title,omitempty"`
	Paragraphs paragraphs `json:"content"`
	// Source holds the same paragraphs with the Markdown as it was written. Only newer events have it.
	Source paragraphs `json:"content_v2,omitempty"`
	// Files were sent with the text as their caption, or several at once.
	Files []postFile `json:"files,omitempty"`
}

// paragraphs are the rows of a post.
type paragraphs [][]postNode

// UnmarshalJSON also accepts a single row in place of the list.
func (p *paragraphs) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*[][]postNode)(p)) == nil {
		return nil
	}
	*p = paragraphs{nil}
	return json.Unmarshal(data, &(*p)[0])
}

type postNode struct {
	Tag      string   `json:"tag"`
	Text     string   `json:"text,omitempty"`
	Styles   []string `json:"style,omitempty"`
	Href     string   `json:"href,omitempty"`
	UserID   string   `json:"user_id,omitempty"`
	UserName string   `json:"user_name,omitempty"`
	Language string   `json:"language,omitempty"`
	Emoji    string   `json:"emoji_type,omitempty"`
	resource
}

// postFile is an entry of a post's list of files. Feishu's clients fill in the resource, and bots Key and Name.
type postFile struct {
	resource
	Key      string `json:"key"`
	Name     string `json:"name"`
	IsFolder bool   `json:"is_folder"`
}

func (f postFile) key() string { return cmp.Or(f.FileKey, f.Key) }

func (f postFile) name() string { return cmp.Or(f.FileName, f.Name) }

func (p post) hasText() bool { return p.Title != "" || len(p.Paragraphs)+len(p.Source) > 0 }

// decodePost accepts both the flat post of an event and a post that is wrapped in locales, with its files in or beside the wrapper.
func decodePost(content []byte) (post, error) {
	var flat post
	if err := json.Unmarshal(content, &flat); err != nil || flat.hasText() {
		return flat, err
	}
	var members map[string]json.RawMessage
	if err := json.Unmarshal(content, &members); err != nil {
		return post{}, err
	}
	for _, locale := range slices.Sorted(maps.Keys(members)) {
		var p post
		if json.Unmarshal(members[locale], &p) == nil && (p.hasText() || len(p.Files) > 0) {
			p.Files = append(p.Files, flat.Files...)
			return p, nil
		}
	}
	if len(flat.Files) == 0 {
		return post{}, errUnreadable
	}
	return flat, nil
}
