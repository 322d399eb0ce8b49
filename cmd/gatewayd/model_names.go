package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"

	"gatewayd/internal/llm"
)

const listModelsTimeout = 15 * time.Second

// listModels returns the names of the models that a model's server offers.
func (d *daemon) listModels(ctx context.Context, settings llm.Config, key int) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, listModelsTimeout)
	defer cancel()
	model, closeModel := d.isolatedModel("main", settings, key)
	defer closeModel()
	return model.ListModels(ctx)
}

// adviseOnName returns the beginning of a fix if a model failed and its server does not list it, and otherwise "".
func (d *daemon) adviseOnName(ctx context.Context, settings llm.Config, key int, failure llm.ErrorKind) string {
	const maxOthers = 4
	// Servers refuse an unknown model with 404 or 400, and relays with 503.
	if !slices.Contains([]llm.ErrorKind{llm.ModelMissing, llm.BadRequest, llm.Overloaded}, failure) {
		return ""
	}
	names, err := d.listModels(ctx, settings, key)
	if err != nil || len(names) == 0 || slices.Contains(names, settings.Name) {
		return ""
	}
	sortByNearness(names, settings.Name)
	advice := fmt.Sprintf("check name: the server does not list %s, and the nearest that it lists is %s", settings.Name, names[0])
	if others := names[1:]; len(others) > 0 {
		advice += " (then " + joinSome(others, maxOthers) + ")"
	}
	return advice + "; otherwise "
}

// sortByNearness puts first the names that are most like wanted. A shared beginning counts most, because it
// marks a family of models.
func sortByNearness(names []string, wanted string) {
	wanted = baseName(wanted)
	slices.SortStableFunc(names, func(a, b string) int {
		a, b = baseName(a), baseName(b)
		return cmp.Or(
			cmp.Compare(sharedPrefix(b, wanted), sharedPrefix(a, wanted)),
			cmp.Compare(levenshtein.ComputeDistance(a, wanted), levenshtein.ComputeDistance(b, wanted)))
	})
}

// baseName returns a model's name in lower case, without the vendor that a relay puts before it.
func baseName(name string) string { return strings.ToLower(name[strings.LastIndex(name, "/")+1:]) }

func sharedPrefix(a, b string) (length int) {
	for length < min(len(a), len(b)) && a[length] == b[length] {
		length++
	}
	return length
}

// joinSome lists the first limit names, and counts the rest.
func joinSome(names []string, limit int) string {
	if len(names) <= limit {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:limit], ", "), len(names)-limit)
}
