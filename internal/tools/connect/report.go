package connect

import (
	"context"
	"fmt"
	"strings"

	"gatewayd/internal/connections"
	"gatewayd/internal/tools"
)

// status tells the model, for each target, whether the person has connected it and whether it works.
func (m *Manager) status(ctx context.Context, person connections.Person) tools.Result {
	if len(m.options.Targets) == 0 {
		return tools.Result{Text: "The operator offers nothing to connect or install."}
	}
	current, err := m.currentConnections(ctx, person)
	if err != nil {
		return tools.Failure("The person's connections cannot be read: %v.", err)
	}
	var lines []string
	for _, name := range m.Names() {
		target := m.options.Targets[name]
		connection, connected := current[name]
		var status string
		switch {
		case !connected && target.InCatalogue():
			status = "not installed"
		case !connected:
			status = "not connected"
		case connection.Lapsed:
			status = "needs reconnect"
		default:
			count, problem := target.CountTools(ctx, person, connection, m)
			status = fmt.Sprintf("connected, with %d tool(s)", count)
			if problem != "" {
				status = "connected, but not working: " + problem
			}
		}
		lines = append(lines, name+": "+status)
	}
	return tools.Result{Text: strings.Join(lines, "\n")}
}

// report tells the model how a settled operation ended. The text never holds a link.
func (m *Manager) report(o connections.Operation) tools.Result {
	if o.Settled == connections.Unreachable {
		return tools.Failure("No card could be shown: the platform refused the bot's message, and links go nowhere but to the person. " +
			"They should write to the bot directly, and ask again there.")
	}
	lines := []string{settlementText(o.Settled)}
	for _, t := range o.Targets {
		lines = append(lines, t.Name+": "+m.outcomeText(t))
	}
	if !o.AllConnected() {
		lines = append(lines, "Go on without what is missing, and do not ask for it again unless the person does.")
	}
	return tools.Result{Text: strings.Join(lines, "\n")}
}

func (m *Manager) outcomeText(t connections.TargetStatus) string {
	switch t.State {
	case connections.Connected:
		if target, ok := m.target(t.Name, t.Kind); ok {
			return "connected. " + target.ConnectedNote()
		}
		return "connected, but " + errTargetRemoved.Reason + "."
	case connections.Skipped:
		return "skipped by the person."
	case connections.Failed:
		return "failed: " + t.Failure.Reason + "."
	}
	return "not connected."
}

func settlementText(how connections.Settlement) string {
	switch how {
	case connections.Completed:
		return "The request is complete."
	case connections.Continued:
		return "The person pressed Continue."
	case connections.TimedOut:
		return "The time ran out."
	}
	return "The request was stopped."
}
