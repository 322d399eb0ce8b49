package main

import (
	"context"
	"time"
)

// appCheckTimeout bounds the check of a new app.
const appCheckTimeout = 20 * time.Second

// checkNewApp prints what the new app really got, since the platform may ignore what the code asked for.
// Whatever it finds, the setup has succeeded: the configuration is written, and the rest is mended in the developer console.
func (w *wizard) checkNewApp(ctx context.Context) {
	d := w.draft
	if w.accountsURL != "" && !isWebURL(d.domain) { // the app is not on the public servers, and its own are unknown
		return
	}
	ctx, cancel := context.WithTimeout(ctx, appCheckTimeout)
	defer cancel()
	w.printLine("\nChecking the new app:")
	for _, f := range d.platform.diagnoser(d).Diagnose(ctx) {
		line := f.Subject + ": " + f.Detail
		if f.Fix != "" {
			line += " → " + f.Fix
		}
		w.printLine("  %s", printable(line))
	}
	if d.platform.unchecked != "" {
		w.printLine("%s", d.platform.unchecked)
	}
}
