package dingtalk

import (
	"errors"
	"testing"

	"gatewayd/internal/chat"
	fake "gatewayd/test/dingtalk"
)

func TestDepartments(t *testing.T) {
	s := newFixture(t).connect()
	s.server.SetDepartment("alice", fake.Department{ID: 42, Name: "财务"}, fake.Department{ID: 1, Name: "Acme"})
	ids, err := s.Departments(t.Context(), toAlice().User)
	s.must(err)
	names, err := s.DepartmentNames(t.Context(), toAlice().User)
	s.must(err)
	unknown, err := s.Departments(t.Context(), "nobody")
	s.must(err)
	assertEqual(t, [][]string{ids, names, unknown}, [][]string{{"1", "42"}, {"财务"}, nil})
}

func TestAMissingPermissionForDepartmentsCostsOneCall(t *testing.T) {
	s := newFixture(t).connect()
	s.server.Configure(func(c *fake.Settings) { c.MissingScopes = []string{fake.ScopeDepartments} })
	names, err := s.DepartmentNames(t.Context(), "7")
	assertEqual(t, errors.Is(err, chat.ErrRefused), true)
	_, err = s.Departments(t.Context(), "8")
	assertEqual(t, []any{names, err != nil, s.server.QuotaUsed()}, []any{[]string(nil), true, 1})

	s.directory.refusals = newDirectory(s.client).refusals // as when refusalTTL has passed
	_, err = s.DepartmentNames(t.Context(), "9")
	assertEqual(t, errors.Is(err, chat.ErrRefused), true)
	assertEqual(t, s.server.QuotaUsed(), 1)
}
