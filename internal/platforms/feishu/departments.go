package feishu

import (
	"context"
	"errors"
	"slices"

	larkcore "github.com/larksuite/oapi-sdk-go/v3/core"

	"gatewayd/internal/chat"
	"gatewayd/internal/platforms/feishu/api"
)

// maxDepartmentPages limits the list of a department's parents. Its pages of fifty hold more levels than Feishu allows.
const maxDepartmentPages = 4

var errDepartmentsWithheld = errors.New("the answer leaves out the person's departments: " + grantAdvice(scopeDepartments))

// Departments returns the open_department_ids of a person's departments and of all above them.
func (a *Adapter) Departments(ctx context.Context, person chat.UserID) ([]string, error) {
	var data struct {
		User struct {
			Departments []string `json:"department_ids"`
		} `json:"user"`
	}
	query := larkcore.QueryParams{"user_id_type": {"open_id"}, "department_id_type": {"open_department_id"}}
	if err := a.client.Get(ctx, api.OpDepartments, "/open-apis/contact/v3/users/:id", string(person), query, &data); err != nil {
		return nil, unlessOutOfRange(err)
	}
	if data.User.Departments == nil { // without the scope, the call succeeds but leaves out the field
		return nil, errDepartmentsWithheld
	}
	all := slices.Clone(data.User.Departments)
	for _, department := range data.User.Departments {
		above, err := a.client.departmentsAbove(ctx, department)
		if err != nil {
			return nil, err
		}
		all = append(all, above...)
	}
	slices.Sort(all)
	return slices.Compact(all), nil
}

func (c *client) departmentsAbove(ctx context.Context, department string) (ids []string, err error) {
	if department == "0" { // the root
		return nil, nil
	}
	type parent struct {
		ID string `json:"open_department_id"`
	}
	query := larkcore.QueryParams{"department_id_type": {"open_department_id"}, "department_id": {department}}
	const path = "/open-apis/contact/v3/departments/parent"
	err = api.EachItem(ctx, c.Client, api.OpDepartments, path, query, maxDepartmentPages, func(p parent) bool {
		ids = append(ids, p.ID)
		return true
	})
	return ids, unlessOutOfRange(err)
}

// unlessOutOfRange returns err, or nil if err only says that a person, a department or a parent is outside the app's contact range.
func unlessOutOfRange(err error) error {
	if api.HasCode(err, 41050, 40004, 40014) {
		return nil
	}
	return err
}
