// Package docs is the tool feishu_docs, which reads, finds and writes documents and their comments.
package docs

import (
	"context"
	"errors"
	"slices"

	"gatewayd/internal/platforms/feishu/drive"
	"gatewayd/internal/tools/feishu"
)

const (
	description = `Work with Feishu/Lark cloud documents as the person who asks. Use this, not web_fetch, for any link on ` +
		`feishu.cn, larksuite.com or larkoffice.com. Actions, with their arguments (? means optional):
read(link, page?): a doc with its tables, a wiki page or space, sheet, Bitable, uploaded file, folder or meeting minutes, as Markdown.
search(query): documents by keywords, with their links. Use it when the person names a document or table but gives no link.
create(title, text, link?): a new doc.
append(link, text): add to a doc's end. Existing text cannot be edited or deleted.
comments(link, page?): the comment threads, with ids.
comment(link, text, comment_id?): answer a thread, or comment on the whole document.
` + feishu.AdviceOnConfirmation
	schema = `{"type":"object","required":["action"],"additionalProperties":false,"properties":{
"action":{"type":"string","enum":["read","search","create","append","comments","comment"]},
"link":{"type":"string","description":"The whole link as pasted. For create: a folder, wiki space or parent wiki page; default: their own files."},
"page":{"type":"integer","minimum":1,"description":"Only when a result says that it has more pages."},
"query":{"type":"string","description":"A few keywords, at most 50 characters."},
"title":{"type":"string"},
"text":{"type":"string","description":"For create and append: Markdown, tables included, without the title. For comment: plain text."},
"comment_id":{"type":"string","description":"From comments."}}}`
)

type arguments struct {
	Link    string `json:"link"`
	Page    int    `json:"page"`
	Query   string `json:"query"`
	Title   string `json:"title"`
	Text    string `json:"text"`
	Comment string `json:"comment_id"`
}

// Definition returns the tool. It reads uploaded PDF and Office files with files.
func Definition(files drive.FileReader) feishu.Definition {
	wiki := []string{drive.ScopeNodeRead}
	var readScopes []string
	for _, kind := range []drive.Type{drive.Docx, drive.Sheet, drive.Bitable, drive.File, drive.Minutes, drive.Wiki, drive.Space, drive.Folder} {
		readScopes = append(readScopes, kind.ReadScopes()...)
	}
	return feishu.Define("feishu_docs", description, schema, map[string]feishu.Action[arguments]{
		"read":   {Takes: []string{"link", "page"}, OccasionalScopes: readScopes, ScopesFor: scopesToRead, Run: reader{files}.read},
		"search": {Takes: []string{"query"}, Scopes: []string{drive.ScopeSearch}, Run: search},
		"create": {
			Takes:            []string{"title", "text", "link"},
			Scopes:           []string{drive.ScopeDocumentConvert, drive.ScopeDocumentWrite, drive.ScopeMetadata},
			OccasionalScopes: []string{drive.ScopeDocumentCreate, drive.ScopeNodeRead, drive.ScopeNodeCreate},
			ScopesFor:        scopesToCreate, Describe: describeCreate, Run: create,
		},
		"append": {
			Takes:            []string{"link", "text"},
			Scopes:           []string{drive.ScopeDocumentConvert, drive.ScopeDocumentWrite, drive.ScopeMetadata},
			OccasionalScopes: wiki, ScopesFor: scopesToResolve, Describe: describeAppend, Run: appendText, Recovers: true,
		},
		"comments": {
			Takes:            []string{"link", "page"},
			Scopes:           []string{drive.ScopeCommentRead, drive.ScopeNames},
			OccasionalScopes: wiki, ScopesFor: scopesToResolve, Run: listComments,
		},
		"comment": {
			Takes:            []string{"link", "text", "comment_id"},
			Scopes:           []string{drive.ScopeCommentRead, drive.ScopeCommentCreate, drive.ScopeMetadata},
			OccasionalScopes: wiki, ScopesFor: scopesToResolve, Describe: describeComment, Run: postComment,
		},
	})
}

// linkType returns the type of what the link names, or "" for a bad link, which the action then reports.
func (a arguments) linkType() drive.Type {
	ref, _ := drive.ParseLink(a.Link)
	return ref.Type
}

// scopesToRead assumes that a wiki page is a document, as most are.
func scopesToRead(args arguments) []string {
	if args.linkType() == drive.Wiki {
		return slices.Concat(drive.Wiki.ReadScopes(), drive.Space.ReadScopes(), drive.Docx.ReadScopes())
	}
	return args.linkType().ReadScopes()
}

func scopesToResolve(args arguments) []string {
	if args.linkType() == drive.Wiki {
		return drive.Wiki.ReadScopes()
	}
	return nil
}

func scopesToCreate(args arguments) []string {
	if kind := args.linkType(); kind == drive.Wiki || kind == drive.Space {
		return append(scopesToResolve(args), drive.ScopeNodeCreate)
	}
	return []string{drive.ScopeDocumentCreate}
}

// resolve returns what a link leads to.
func resolve(ctx context.Context, c drive.Client, link string) (drive.Item, error) {
	if link == "" {
		return drive.Item{}, errors.New("this action needs a link")
	}
	ref, err := drive.ParseLink(link)
	if err != nil {
		return drive.Item{}, err
	}
	return c.Resolve(ctx, ref)
}

// titleOf returns the title of a thing, for a card. It fails if the asker cannot open the thing.
func titleOf(ctx context.Context, c drive.Client, item drive.Item) (string, error) {
	if item.Node != "" {
		return item.Title, nil
	}
	found, err := c.Stat(ctx, item.Ref)
	return found.Title, err
}
