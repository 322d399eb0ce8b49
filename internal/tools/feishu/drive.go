package feishu

import (
	"context"
	"errors"
	"io"
	"slices"

	"gatewayd/internal/platforms/feishu/drive"
	"gatewayd/internal/tools"
)

// Drive returns a client for the documents that the asker may open.
func (a *Asker) Drive() drive.Client {
	return drive.Client{Caller: driveCaller{a}, DetectEncoding: tools.DetectEncoding, Zone: a.Scope.Zone, FollowReferences: true}
}

// driveCaller makes the calls of package drive as the asker.
type driveCaller struct{ asker *Asker }

func (c driveCaller) Call(ctx context.Context, r drive.Request, data any) error {
	if r.Writes {
		return c.asker.Write(ctx, fromDrive(r), data)
	}
	err := c.asker.Read(ctx, fromDrive(r), data)
	if _, lacksConsent := errors.AsType[*consentError](err); lacksConsent && c.asker.noConsent != nil {
		return drive.Unreadable(c.asker.noConsent.Error()) // a document is then read without the table that it embeds
	}
	return err
}

func (c driveCaller) Download(ctx context.Context, r drive.Request, w io.Writer, limit int64) error {
	return c.asker.Download(ctx, fromDrive(r), w, limit)
}

// fromDrive converts a request. Reading a table takes several scopes, and its first call names all of them so that one card is enough.
func fromDrive(r drive.Request) Request {
	scopes := []string{r.Scope}
	for _, table := range []drive.Type{drive.Sheet, drive.Bitable} {
		if slices.Contains(table.ReadScopes(), r.Scope) {
			scopes = table.ReadScopes()
		}
	}
	return Request{Scopes: scopes, Method: r.Method, Path: r.Path, Query: r.Query, Body: r.Body, Repeatable: r.Repeatable}
}
