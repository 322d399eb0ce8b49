package dingtalk

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/outbound"
	"gatewayd/internal/platforms"
)

const (
	departmentNameTTL = 24 * time.Hour
	// refusalTTL is how long a missing permission is remembered, so that each person does not spend a call to find it out.
	refusalTTL = 10 * time.Minute
	// namesRefusalTTL is the same for the names of departments. It is longer, because nobody's access depends on them.
	namesRefusalTTL = 24 * time.Hour
	// These are the answers for someone who is not in the company, and for someone whom the app may not look up.
	codeNoSuchUser     = "60121"
	codeUserOutOfScope = "50002"
)

// directory looks up people's departments. The gateway caches the result for each person.
type directory struct {
	client   *client
	names    *platforms.Cache[int64, string]
	refusals *platforms.Cache[string, error] // by path
	// namesRefusal is set while the app is known to lack the permission, as most do, so that no names are looked up.
	namesRefusal platforms.HealthCheck
}

func newDirectory(c *client) *directory {
	return &directory{
		client:   c,
		names:    platforms.NewCache[int64, string](departmentNameTTL),
		refusals: platforms.NewCache[string, error](refusalTTL),
	}
}

// lookUp makes a call that changes nothing. It repeats the call once if the token was stale or the app was over its rate.
func lookUp(ctx context.Context, call func() error) error {
	err := call()
	if err == nil {
		return nil
	}
	d := classify(err)
	curable := d.remedy == renewToken || d.reason == chat.RateLimited
	if curable && outbound.Sleep(ctx, d.retryAfter) {
		return call()
	}
	return err
}

func (d *directory) call(ctx context.Context, path string, body, result any) error {
	if refusal, refused := d.refusals.Get(path); refused {
		return refusal
	}
	err := lookUp(ctx, func() error { return d.client.callOAPI(ctx, opDepartments, path, nil, jsonBody(body), result) })
	if err != nil && classify(err).remedy == grantPermission {
		d.refusals.Put(path, err)
	}
	return err
}

// lineages returns a list for each of a person's departments: that department, and then those above it.
func (d *directory) lineages(ctx context.Context, person chat.UserID) (all [][]int64, err error) {
	if isExternal(person) {
		return nil, nil
	}
	var answer struct {
		Result struct {
			Lineages []struct {
				IDs []int64 `json:"parent_dept_id_list"`
			} `json:"parent_list"`
		}
	}
	err = d.call(ctx, "/topapi/v2/department/listparentbyuser", struct {
		Person chat.UserID `json:"userid"`
	}{person}, &answer)
	if hasCode(err, codeNoSuchUser) || hasCode(err, codeUserOutOfScope) {
		return nil, nil
	}
	for _, lineage := range answer.Result.Lineages {
		if len(lineage.IDs) > 0 {
			all = append(all, lineage.IDs)
		}
	}
	return all, err
}

// name returns a department's name, or its id if DingTalk withholds the name.
func (d *directory) name(ctx context.Context, id int64) (string, error) {
	if name, known := d.names.Get(id); known {
		return name, nil
	}
	var answer struct{ Result struct{ Name string } }
	err := d.call(ctx, "/topapi/v2/department/get", struct {
		ID int64 `json:"dept_id"`
	}{id}, &answer)
	if err != nil && !classify(err).isPermanent() {
		return "", err
	}
	name := answer.Result.Name
	if name == "" {
		name = strconv.FormatInt(id, 10)
	}
	d.names.Put(id, name)
	return name, nil
}

// Departments implements [chat.OrgChart].
func (a *Adapter) Departments(ctx context.Context, person chat.UserID) (ids []string, err error) {
	lineages, err := a.directory.lineages(ctx, person)
	if err != nil {
		return nil, err
	}
	for _, id := range slices.Concat(lineages...) {
		ids = append(ids, strconv.FormatInt(id, 10))
	}
	slices.Sort(ids)
	return slices.Compact(ids), nil
}

// DepartmentNames implements [chat.DepartmentNamer].
func (a *Adapter) DepartmentNames(ctx context.Context, person chat.UserID) (names []string, err error) {
	if problem := a.directory.namesRefusal.Problem(); problem != "" {
		return nil, fmt.Errorf("%w: %s", chat.ErrRefused, problem)
	}
	lineages, err := a.directory.lineages(ctx, person)
	if err != nil && !classify(err).isPermanent() {
		return nil, err
	}
	if err != nil && classify(err).remedy == grantPermission {
		a.directory.namesRefusal.Set(err.Error(), namesRefusalTTL)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", chat.ErrRefused, err)
	}
	for _, lineage := range lineages {
		name, err := a.directory.name(ctx, lineage[0])
		if err != nil {
			return nil, err
		}
		names = append(names, name)
	}
	return names, nil
}
