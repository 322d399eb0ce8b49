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

const (
	rootDepartment = "0"
	// parentsRateLimit names the rate limit of the API that lists a department's parents, which is apart from that of people.
	parentsRateLimit = api.OpDepartments + "/parents"
)

var errDepartmentsWithheld = errors.New("the answer leaves out the person's departments: " + grantAdvice(scopeDepartments))

// Departments returns the open_department_ids of a person's departments and of all above them.
func (a *Adapter) Departments(ctx context.Context, person chat.UserID) ([]string, error) {
	own, err := a.client.departmentsOf(ctx, api.OpDepartments, person)
	if err != nil {
		return nil, err
	}
	all := slices.Clone(own)
	for _, department := range own {
		above, err := a.client.departmentsAbove(ctx, department)
		if err != nil {
			return nil, err
		}
		all = append(all, above...)
	}
	slices.Sort(all)
	return slices.Compact(all), nil
}

// departmentsOf returns the ids of a person's own departments, the primary one first. op is [api.OpDepartments] or [api.OpProfile].
func (c *client) departmentsOf(ctx context.Context, op api.Operation, person chat.UserID) ([]string, error) {
	if err := c.MissingScope(op); err != nil { // the call would not be sent, so it need not wait
		return nil, err
	}
	if err := c.Pace(ctx, api.OpDepartments, ""); err != nil { // both operations call one API, which has one rate limit
		return nil, err
	}
	var data struct {
		User struct {
			Departments []string `json:"department_ids"`
			Orders      []struct {
				Department string `json:"department_id"`
				Primary    bool   `json:"is_primary_dept"`
			} `json:"orders"`
		} `json:"user"`
	}
	query := larkcore.QueryParams{"user_id_type": {"open_id"}, "department_id_type": {"open_department_id"}}
	if err := c.Get(ctx, op, "/open-apis/contact/v3/users/:id", string(person), query, &data); err != nil {
		return nil, unlessOutOfRange(err)
	}
	if data.User.Departments == nil { // without the scope, the call succeeds but leaves out the field
		return nil, errDepartmentsWithheld
	}
	ids := data.User.Departments
	for _, order := range data.User.Orders {
		if i := slices.Index(ids, order.Department); order.Primary && i > 0 {
			ids[0], ids[i] = ids[i], ids[0]
		}
	}
	return ids, nil
}

func (c *client) departmentsAbove(ctx context.Context, department string) (ids []string, err error) {
	if department == rootDepartment {
		return nil, nil
	}
	if err := c.Pace(ctx, parentsRateLimit, ""); err != nil {
		return nil, err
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
