package chat

import (
	"context"
	"regexp"
	"strings"
)

// MaxMentions is how many people one reply may mention.
const MaxMentions = 5

// MemberFinder tells who is in a group. An adapter that implements it also acts on [Part.Mentions].
type MemberFinder interface {
	// FindMembers returns those of the people with these ids who are in the group, with their names where it knows them.
	// After an error it still returns those whom it has found.
	FindMembers(ctx context.Context, in ChatID, ids ...UserID) ([]Person, error)
}

// A mention stands in a reply's text as its label between invisible characters, so it reads well wherever
// an adapter leaves it as text. The closing character is repeated to give the person's place in Mentions.
const (
	mentionStart = "\u2063"
	mentionEnd   = "\u2064"
)

var (
	markedMention = regexp.MustCompile(mentionStart + `([^` + mentionStart + mentionEnd + `]+)(` + mentionEnd + `+)`)
	markRemover   = strings.NewReplacer(mentionStart, "", mentionEnd, "")
)

// MarkMention returns the text that mentions the person at an index of [Reply.Mentions]. The label is Markdown.
func MarkMention(index int, label string) string {
	return mentionStart + label + strings.Repeat(mentionEnd, index+1)
}

// WithoutMentionMarks returns text in which nothing can pass for the result of [MarkMention].
func WithoutMentionMarks(text string) string { return markRemover.Replace(text) }

// A Segment is a stretch of a text. It has a Mention if the text is that person's label.
type Segment struct {
	Text    string
	Mention UserID
}

// SplitMentions cuts a part's text, or a piece of it, at its mentions. It returns no empty segment.
func SplitMentions(text string, people []UserID) (segments []Segment) {
	done := 0
	for _, match := range markedMention.FindAllStringSubmatchIndex(text, -1) {
		index := (match[5]-match[4])/len(mentionEnd) - 1
		if index >= len(people) {
			continue
		}
		if match[0] > done {
			segments = append(segments, Segment{Text: text[done:match[0]]})
		}
		segments = append(segments, Segment{Text: text[match[2]:match[3]], Mention: people[index]})
		done = match[1]
	}
	if done < len(text) {
		segments = append(segments, Segment{Text: text[done:]})
	}
	return segments
}
