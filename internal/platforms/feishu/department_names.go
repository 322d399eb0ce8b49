package feishu

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	larkcore "github.com/larksuite/oapi-sdk-go/v3/core"

	"gatewayd/internal/chat"
	"gatewayd/internal/platforms/feishu/api"
)

// maxDepartmentLookups keeps a crowd of new people from filling the adapter's pool with look-ups, ahead of the replies.
// It is enough for Feishu's rate limit of 50 a second while a call takes up to 160 ms.
const maxDepartmentLookups = 8

// DepartmentNames implements [chat.DepartmentNamer]. The names only describe
// a person, so their calls give way to those on which a right depends.
func (a *Adapter) DepartmentNames(ctx context.Context, person chat.UserID) ([]string, error) {
	ctx = chat.WithPriority(ctx, chat.PreviewPriority)
	if err := a.directory.departmentLookups.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer a.directory.departmentLookups.Release(1)
	names, err := a.directory.departmentNames(ctx, person)
	if isRefusal(err) {
		return nil, fmt.Errorf("%w: %w", chat.ErrRefused, err)
	}
	return names, err
}

func (d *directory) departmentNames(ctx context.Context, person chat.UserID) ([]string, error) {
	ids, err := d.client.departmentsOf(ctx, api.OpProfile, person)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, id := range ids {
		if id == rootDepartment {
			continue
		}
		name, err := d.departmentName(ctx, id)
		if err != nil {
			return nil, err
		}
		names = append(names, cmp.Or(name, id))
	}
	return names, nil
}

// isRefusal reports whether a look-up of a person's departments failed permanently.
func isRefusal(err error) bool {
	return err != nil && (errors.Is(err, errDepartmentsWithheld) || api.IfTemporary(api.OpProfile, err) == nil)
}

// departmentName returns a department's name, which is empty if Feishu withholds it from the app.
func (d *directory) departmentName(ctx context.Context, id string) (string, error) {
	if name, found := d.departments.Get(id); found {
		return name, nil
	}
	if err := d.client.Pace(ctx, api.OpDepartmentName, ""); err != nil {
		return "", err
	}
	if name, found := d.departments.Get(id); found { // a colleague's look-up has ended meanwhile
		return name, nil
	}
	var data struct {
		Department struct {
			Name string `json:"name"`
		} `json:"department"`
	}
	query := larkcore.QueryParams{"department_id_type": {"open_department_id"}}
	err := d.client.Get(ctx, api.OpDepartmentName, "/open-apis/contact/v3/departments/:id", id, query, &data)
	if api.IfTemporary(api.OpDepartmentName, err) != nil {
		return "", err
	}
	// A spent quota does not mean that the name is withheld, so the id must not replace a stored name.
	if err != nil && api.Classify(api.OpDepartmentName, err).Reason == chat.QuotaSpent {
		return "", err
	}
	d.departments.Put(id, data.Department.Name)
	return data.Department.Name, nil
}
