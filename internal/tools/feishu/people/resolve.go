package people

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"gatewayd/internal/tools/feishu"
)

const (
	scopeSearch      = "contact:user:search"
	scopeContacts    = "contact:contact.base:readonly"
	scopeDepartments = "contact:department.base:readonly"
	scopeNames       = "contact:user.basic_profile:readonly"
)

const (
	// maxPeople is how many people one call of a tool may name.
	maxPeople = 50
	// maxMatches is how many people a search returns.
	maxMatches         = 30
	namesPerCall       = 10
	departmentsPerCall = 50
)

// Person is a colleague.
type Person struct {
	ID          string   `json:"open_id"`
	Name        string   `json:"name"`
	Departments []string `json:"department_ids"`
}

// Scopes returns all the scopes that [Resolve] can need.
func Scopes() []string { return []string{scopeSearch, scopeContacts, scopeDepartments, scopeNames} }

// ScopesFor returns the scopes that [Resolve] needs for these references.
func ScopesFor(references ...string) (scopes []string) {
	for _, reference := range references {
		switch reference := trim(reference); {
		case isID(reference):
			scopes = append(scopes, scopeNames)
		case reference != me:
			scopes = append(scopes, scopeSearch, scopeContacts, scopeDepartments)
		}
	}
	return scopes
}

// me is the reference to the asker.
const me = "me"

func isID(reference string) bool { return strings.HasPrefix(reference, "ou_") }

func trim(reference string) string { return strings.TrimPrefix(strings.TrimSpace(reference), "@") }

// Self returns the asker.
func Self(asker *feishu.Asker) Person {
	return Person{ID: asker.Scope.User, Name: cmp.Or(asker.Scope.UserName, asker.Pick("you", "你"))}
}

// Resolve finds people by name or open_id, or as "me", and returns each once. It never chooses between namesakes: its error lists them.
func Resolve(ctx context.Context, asker *feishu.Asker, references ...string) ([]Person, error) {
	if len(references) > maxPeople {
		return nil, fmt.Errorf("name at most %d people", maxPeople)
	}
	var ids []string
	for _, reference := range references {
		if isID(trim(reference)) {
			ids = append(ids, trim(reference))
		}
	}
	names, err := namesOf(ctx, asker, ids)
	if err != nil {
		return nil, err
	}
	var found []Person
	for _, reference := range references {
		person, err := resolveOne(ctx, asker, trim(reference), names)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(found, func(p Person) bool { return p.ID == person.ID }) {
			found = append(found, person)
		}
	}
	return found, nil
}

func resolveOne(ctx context.Context, asker *feishu.Asker, reference string, names map[string]string) (Person, error) {
	switch {
	case reference == me:
		return Self(asker), nil
	case isID(reference) && names[reference] == "":
		return Person{}, fmt.Errorf("nobody has the id %.60q; give a name instead", reference)
	case isID(reference):
		return Person{ID: reference, Name: names[reference]}, nil
	}
	matches, more, err := search(ctx, asker, reference)
	if err != nil {
		return Person{}, err
	}
	exact := slices.DeleteFunc(slices.Clone(matches), func(p Person) bool { return !strings.EqualFold(p.Name, reference) })
	if len(exact) > 0 {
		matches = exact
	}
	switch {
	case len(matches) == 0:
		return Person{}, fmt.Errorf("no colleague matches %.60q", reference)
	case len(matches) == 1 && !more:
		return matches[0], nil
	}
	return Person{}, fmt.Errorf("several colleagues match %.60q. Ask the person which one they mean, and give that id:\n%s",
		reference, listMatches(ctx, asker, matches))
}

// Names joins people's names.
func Names(people []Person) string {
	var names []string
	for _, person := range people {
		names = append(names, feishu.OneLine(person.Name))
	}
	return strings.Join(names, ", ")
}

func search(ctx context.Context, asker *feishu.Asker, name string) (matches []Person, more bool, err error) {
	if name == "" {
		return nil, false, errors.New("a name is missing")
	}
	var data struct {
		Users []Person `json:"users"`
		More  bool     `json:"has_more"`
	}
	query := url.Values{"query": {name}, "page_size": {fmt.Sprint(maxMatches)}}
	err = asker.Read(ctx, feishu.Request{Scopes: []string{scopeSearch}, Path: "/search/v1/user", Query: query}, &data)
	return data.Users, data.More, err
}

// namesOf returns people's names by their ids. It leaves out an id that is nobody's.
func namesOf(ctx context.Context, asker *feishu.Asker, ids []string) (map[string]string, error) {
	names := map[string]string{}
	for batch := range slices.Chunk(ids, namesPerCall) {
		var data struct {
			Users []struct {
				ID   string `json:"user_id"`
				Name string `json:"name"`
			} `json:"users"`
		}
		request := feishu.Request{
			Scopes: []string{scopeNames}, Path: "/contact/v3/users/basic_batch", Body: map[string][]string{"user_ids": batch},
		}
		if err := asker.Read(ctx, request, &data); err != nil {
			return nil, err
		}
		for _, user := range data.Users {
			names[user.ID] = user.Name
		}
	}
	return names, nil
}

// listMatches writes a line for each person, with the departments that tell namesakes apart.
func listMatches(ctx context.Context, asker *feishu.Asker, matches []Person) string {
	departments := departmentNames(ctx, asker, matches)
	var lines []string
	for _, person := range matches {
		details := []string{feishu.OneLine(person.Name)}
		for _, id := range person.Departments {
			if name := departments[id]; name != "" {
				details = append(details, feishu.OneLine(name))
			}
		}
		lines = append(lines, fmt.Sprintf("- %s (%s)", strings.Join(details, ", "), person.ID))
	}
	return strings.Join(lines, "\n")
}

// departmentNames returns the names of people's departments by id, as far as the asker may see them.
func departmentNames(ctx context.Context, asker *feishu.Asker, people []Person) map[string]string {
	var ids []string
	for _, person := range people {
		ids = append(ids, person.Departments...)
	}
	slices.Sort(ids)
	names := map[string]string{}
	for batch := range slices.Chunk(slices.Compact(ids), departmentsPerCall) {
		var data struct {
			Items []struct {
				ID   string `json:"open_department_id"`
				Name string `json:"name"`
			} `json:"items"`
		}
		request := feishu.Request{
			Scopes: []string{scopeContacts, scopeDepartments}, Path: "/contact/v3/departments/batch", Query: url.Values{"department_ids": batch},
		}
		_ = asker.Read(ctx, request, &data) // the people are worth listing even without their departments
		for _, department := range data.Items {
			names[department.ID] = department.Name
		}
	}
	return names
}
