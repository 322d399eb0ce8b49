package drive

import (
	"context"
	"net/url"
	"slices"
)

const (
	namesPerCall = 10
	// maxNames is how many people's names are looked up for one document.
	maxNames = 200
)

// Names returns people's names by open_id. It leaves out those that it cannot get, since a text is of use without them.
func (c Client) Names(ctx context.Context, openIDs []string) map[string]string {
	ids := slices.Compact(slices.Sorted(slices.Values(openIDs)))
	names := map[string]string{}
	for batch := range slices.Chunk(ids[:min(len(ids), maxNames)], namesPerCall) {
		body := struct {
			IDs []string `json:"user_ids"`
		}{batch}
		var data struct {
			Users []struct {
				ID   string `json:"user_id"`
				Name string `json:"name"`
			} `json:"users"`
		}
		if err := c.Caller.Call(ctx, post(ScopeNames, "/contact/v3/users/basic_batch", url.Values{"user_id_type": {"open_id"}}, body), &data); err != nil {
			break
		}
		for _, user := range data.Users {
			names[user.ID] = oneLine(user.Name)
		}
	}
	return names
}
