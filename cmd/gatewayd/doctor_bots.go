package main

import (
	"context"
	"fmt"
	"slices"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/bots"
)

// diagnoseAdapter runs an adapter's own checks. It never calls Connect, since that would take events away from a running daemon.
func diagnoseAdapter(ctx context.Context, adapter chat.Adapter) []chat.Finding {
	diagnoser, ok := adapter.(chat.Diagnoser)
	if !ok {
		return []chat.Finding{{
			Subject: "platform", Detail: "not tried, because it can only be tried by serving",
			Fix: "start the daemon and read /readyz", Minor: true,
		}}
	}
	return diagnoser.Diagnose(ctx)
}

// diagnoseAccess reports who has access to a bot.
func diagnoseAccess(bot bots.Config) chat.Finding {
	allowed := slices.Concat(bot.Admins, bot.AllowUsers)
	departments := slices.Clone(bot.AllowDepartments)
	for _, c := range bot.Chats {
		departments = append(departments, c.AllowDepartments...)
		allowed = append(allowed, c.AllowUsers...)
	}
	slices.Sort(allowed)
	slices.Sort(departments)
	f := chat.Finding{Subject: "access", Detail: fmt.Sprintf("people admitted by id: %d", len(slices.Compact(slices.Clone(allowed))))}
	switch {
	case slices.Contains(bot.AllowUsers, "*"):
		f.Detail = "everyone is admitted"
	case slices.Contains(allowed, "*"):
		f.Detail = "everyone is admitted in some chats"
	case len(departments) > 0:
		f.Detail += fmt.Sprintf("; departments: %d", len(slices.Compact(departments)))
	case len(allowed) == 0:
		f.Detail = "nobody is admitted"
		f.Minor = true
		f.Fix = "add ids to admins or allow_users; the daemon logs the id of each sender whom it refuses"
	}
	return f
}
