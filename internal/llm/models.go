package llm

import (
	"context"
	"errors"
)

// ModelLister is a [Provider] whose server can list its models.
type ModelLister interface {
	// ListModels returns the names of the models, sorted. Its error may still contain secrets.
	ListModels(ctx context.Context, key string) ([]string, error)
}

// ListModels returns the sorted names of the models that this model's server offers to its first key.
func (c *Client) ListModels(ctx context.Context) ([]string, error) {
	lister, ok := c.provider.(ModelLister)
	if !ok {
		return nil, errors.ErrUnsupported
	}
	key := ""
	if len(c.config.APIKeys) > 0 {
		key = c.config.APIKeys[0]
	}
	names, err := lister.ListModels(ctx, key)
	if failure, ok := errors.AsType[*Error](err); ok {
		failure.Detail = sanitizeDetail(failure.Detail, c.config.secrets())
	}
	return names, err
}
