package drive

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// maxListed is how many choices an error names.
const maxListed = 60

// choose returns the item with this name or id. Case and spacing count only if they tell two items apart. An empty
// name chooses the only item. The error names all the choices, so that a model can correct itself.
func choose[T any](what, name string, items []T, describe func(T) (name, id string)) (chosen T, err error) {
	var names []string
	var similar []T
	for _, item := range items {
		itemName, id := describe(item)
		if name != "" && (name == itemName || name == id) {
			return item, nil
		}
		if name == "" || strings.EqualFold(oneLine(name), oneLine(itemName)) {
			similar = append(similar, item)
		}
		names = append(names, strconv.Quote(itemName))
	}
	if len(names) > maxListed {
		names = append(names[:maxListed], fmt.Sprintf("and %d more", len(items)-maxListed))
	}
	switch {
	case len(similar) == 1:
		return similar[0], nil
	case len(items) == 0:
		return chosen, invalid("there is no %s to choose from", what)
	case name == "":
		return chosen, invalid("say which %s: %s", what, strings.Join(names, ", "))
	default:
		return chosen, invalid("there is no %s %.100q; there are %s", what, name, strings.Join(names, ", "))
	}
}

// namedFirst returns the items with the first named one moved to the front.
func namedFirst[T any](items []T, named func(T) bool) []T {
	i := slices.IndexFunc(items, named)
	if i < 0 {
		return items
	}
	return slices.Concat(items[i:i+1], items[:i], items[i+1:])
}
