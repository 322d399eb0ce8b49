package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// maxMenu is how many models setup shows at once. OpenRouter lists hundreds.
const maxMenu = 40

// askForModelName fills in the draft's model if no flag has, and offers those that the server lists.
func (w *wizard) askForModelName(ctx context.Context) error {
	w.draft.model = strings.TrimSpace(w.draft.model)
	if w.draft.model != "" {
		return nil
	}
	names := w.listedModels(ctx)
	switch {
	case len(names) == 0:
		return w.require(&w.draft.model, "Model name, as the provider spells it", "--model")
	case w.prompt == nil:
		return missingInput("--model; the server lists " + printable(joinSome(names, maxMenu)))
	}
	return w.chooseFromMenu(names)
}

// listedModels returns the models that the draft's server lists, or none if it cannot be asked.
func (w *wizard) listedModels(ctx context.Context) []string {
	draft := w.draft
	draft.model = "pending"
	cfg, err := draft.load()
	if err != nil || w.skipModelCheck {
		return nil // a fault in the draft is reported once it is complete
	}
	names, err := newDaemon(cfg, io.Discard).listModels(ctx, cfg.Models["main"], 0)
	if err != nil {
		w.printLine("The server did not list its models: %s", printable(err.Error()))
	}
	return names
}

// chooseFromMenu asks until the person has chosen a model. A name that is not listed is taken too, since some
// servers list only part of what they serve.
func (w *wizard) chooseFromMenu(names []string) error {
	menu := w.showMenu(names)
	for {
		choice, err := w.prompt.line("Model name or number, or ?text to search")
		if err != nil {
			return err
		}
		number, err := strconv.Atoi(choice)
		text, isSearch := strings.CutPrefix(strings.ToLower(choice), "?")
		switch {
		case isSearch:
			menu = w.showMenu(slices.DeleteFunc(slices.Clone(names), func(name string) bool {
				return !strings.Contains(strings.ToLower(name), strings.TrimSpace(text))
			}))
		case err == nil && number >= 1 && number <= len(menu):
			w.draft.model = menu[number-1]
			return nil
		case err != nil && choice != "":
			w.draft.model = choice
			return nil
		}
	}
}

// showMenu prints the first names, numbered, and returns them.
func (w *wizard) showMenu(names []string) (shown []string) {
	shown = names[:min(len(names), maxMenu)]
	heading := fmt.Sprintf("Models found: %d", len(names))
	if len(shown) < len(names) {
		heading += fmt.Sprintf(", of which these are the first %d", len(shown))
	}
	w.printLine("\n%s", heading)
	for i, name := range shown {
		w.printLine("%4d  %s", i+1, printable(name))
	}
	return shown
}
