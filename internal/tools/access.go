package tools

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// An AccessRule keeps some tools for some people.
type AccessRule struct {
	// Tools holds names as the model sees them. One that ends in * matches every name that starts so.
	Tools []string `mapstructure:"tools" required:"true"`
	Users []string `mapstructure:"users"`
	// Departments include all below them.
	Departments []string `mapstructure:"departments"`
}

// Validate reports the entries that could never match a person.
func (r AccessRule) Validate(fault func(key, cause, fix string)) {
	check := func(key string, ids []string) {
		for i, id := range ids {
			if id == "*" {
				fault(key, `"*" does not stand for everyone here`, "a tool that no rule names is for everyone")
			} else if strings.ContainsFunc(id, unicode.IsSpace) {
				fault(key, fmt.Sprintf("item %d has a space in it, as no id does", i+1), "give ids, not names, with commas between them")
			}
		}
	}
	check("users", r.Users)
	check("departments", r.Departments)
}

func (r AccessRule) names(tool string) bool {
	tool = strings.ToLower(tool)
	return slices.ContainsFunc(r.Tools, func(name string) bool {
		prefix, isPattern := strings.CutSuffix(strings.ToLower(name), "*")
		return tool == prefix || (isPattern && strings.HasPrefix(tool, prefix))
	})
}

// AccessRules are an agent's rules. A tool that none of them names is for everyone.
// Any other is for those whom at least one of the rules that name it lists.
type AccessRules []AccessRule

// Allows reports whether the scope's user may use a tool. It asks for their departments only if
// nothing else decides. After an error those are unknown, and the answer is no.
func (rules AccessRules) Allows(ctx context.Context, scope Scope, tool string) (bool, error) {
	var named bool
	var departments []string
	for _, rule := range rules {
		if !rule.names(tool) {
			continue
		}
		if slices.Contains(rule.Users, scope.User) {
			return true, nil
		}
		named = true
		departments = append(departments, rule.Departments...)
	}
	if len(departments) == 0 {
		return !named, nil
	}
	own, err := scope.Departments(ctx)
	if err != nil {
		return false, err
	}
	return slices.ContainsFunc(own, func(id string) bool { return slices.Contains(departments, id) }), nil
}

// AllowsUser is [AccessRules.Allows] for a user whose departments are at hand.
func (rules AccessRules) AllowsUser(user string, departments []string, tool string) bool {
	scope := Scope{User: user, LookUpDepartments: func(context.Context) ([]string, error) { return departments, nil }}
	allowed, _ := rules.Allows(context.Background(), scope, tool) // only the look-up could fail
	return allowed
}

// NameDepartments reports whether any of the rules lists a department.
func (rules AccessRules) NameDepartments() bool {
	return slices.ContainsFunc(rules, func(rule AccessRule) bool { return len(rule.Departments) > 0 })
}

// An accessCheck applies a toolbox's rules to any number of tools, for one user.
type accessCheck struct {
	rules AccessRules
	scope Scope
}

// allows reports whether the user may use a tool. After one failed look-up of their departments it makes no other, since each can be slow.
func (c *accessCheck) allows(ctx context.Context, tool string) bool {
	for _, rules := range [...]AccessRules{c.rules, c.scope.ParentAccess} {
		allowed, err := rules.Allows(ctx, c.scope, tool)
		if err != nil { // the directory has logged the cause
			c.scope.LookUpDepartments = nil
		}
		if !allowed {
			return false
		}
	}
	return true
}
