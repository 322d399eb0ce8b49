// Package feishu makes Feishu's wiki spaces, Drive folders and single documents into sources of a knowledge base.
// A [Source] reads with an app's own token. A [Guarded] one also asks Feishu what each asker may open.
package feishu

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"gatewayd/internal/documents"
	"gatewayd/internal/knowledge"
	"gatewayd/internal/platforms/feishu/drive"
)

// Source is a wiki space, a folder, a wiki page with those below it, or one document.
type Source struct {
	// Link is the source's link as people copy it. Its host is also that of the links to wiki pages.
	Link string
	// Caller calls as the app.
	Caller drive.Caller
	// Reader reads uploaded files.
	Reader *documents.Reader
}

// Scopes returns the tenant scopes that the app needs in order to sync a link and whatever may be below it, sorted.
func Scopes(link string) []string {
	root, _ := drive.ParseLink(link) // the configuration has been checked
	types := []drive.Type{root.Type, drive.Docx, drive.Sheet, drive.Bitable, drive.File}
	if root.Type == drive.Wiki {
		types = append(types, drive.Space)
	}
	var scopes []string
	for _, t := range types {
		scopes = append(scopes, t.ReadScopes()...)
	}
	slices.Sort(scopes)
	return slices.Compact(scopes)
}

// Name returns the link without its query, which differs each time that a link is copied.
func (s Source) Name() string {
	root, _ := drive.ParseLink(s.Link) // List reports a bad link
	return root.Link(drive.Site(s.Link))
}

// keyOf returns the key of a document. It stays the same when the document moves.
func keyOf(ref drive.Ref) string { return string(ref.Type) + "/" + ref.Token }

func refOf(key string) drive.Ref {
	kind, token, _ := strings.Cut(key, "/")
	return drive.Ref{Type: drive.Type(kind), Token: token}
}

// Read returns a document's text. It leaves out what the document shows of other documents, since those have permissions of their own.
func (s Source) Read(ctx context.Context, entry knowledge.Entry) (string, error) {
	ref := refOf(entry.Key)
	if ref.Type == drive.File && !knowledge.Readable(entry.Path) {
		return "", knowledge.ErrUnreadableKind
	}
	client := drive.Client{Caller: s.Caller, Files: uploadedFile{name: entry.Path, reader: s.Reader}}
	content, err := client.Read(ctx, ref)
	if reason, ok := errors.AsType[drive.Unreadable](err); ok {
		return "", documents.Refusal(reason)
	}
	if drive.IsDenied(err) { // this is no refusal, because granting access does not change the edit time
		return "", fmt.Errorf("the app may list it, but not read or download it (%w)", err)
	}
	return content.Markdown, err
}

// An uploadedFile reads a downloaded file as one of the same name in a [knowledge.Folder] is read.
type uploadedFile struct {
	name   string
	reader *documents.Reader
}

func (u uploadedFile) Read(ctx context.Context, file *os.File) (documents.Document, error) {
	text, err := knowledge.ReadFile(ctx, u.reader, file, u.name)
	return documents.Document{Markdown: text}, err
}

// Guarded is a source whose documents are shown only to people who may open them in Feishu.
type Guarded struct {
	Source
	// Visible is [drive.Client.Visible] with the asker's own token. Its error matches
	// [knowledge.ErrNotConnected] if the asker has yet to consent to [drive.ScopeMetadata].
	Visible func(ctx context.Context, asker knowledge.Asker, refs []drive.Ref) ([]drive.Item, error)
}

// MayOpen asks Feishu each time, so a right that is taken away ends at once.
func (g Guarded) MayOpen(ctx context.Context, asker knowledge.Asker, keys []string) ([]string, error) {
	refs := make([]drive.Ref, len(keys))
	for i, key := range keys {
		refs[i] = refOf(key)
	}
	items, err := g.Visible(ctx, asker, refs)
	if err != nil {
		return nil, err
	}
	var allowed []string
	for _, item := range items {
		allowed = append(allowed, keyOf(item.Ref))
	}
	return allowed, nil
}
