package main

import (
	"fmt"
	"maps"
	"slices"

	"gatewayd/internal/agent"
	"gatewayd/internal/config"
	"gatewayd/internal/tools"
	"gatewayd/internal/tools/history"
	"gatewayd/internal/tools/memory"
	"gatewayd/internal/tools/schedule"
	"gatewayd/internal/tools/shell"
	"gatewayd/internal/tools/skill"
)

// assistantTools makes the tools for memory, history and schedules.
func (d *daemon) assistantTools(cfg *config.Config) []tools.Tool {
	calendar, _ := cfg.Schedules.LoadCalendar() // newSetup refuses a faulty one
	return []tools.Tool{
		memory.New(cfg.Memory, d.store.Memories()), history.New(d.store),
		schedule.New(cfg.ScheduleSettings(), calendar, d.store.Schedules()),
	}
}

// loadSkills reads the skills from disk, if any agent uses them. Its warnings include the skills that an agent names and no path holds.
func loadSkills(cfg *config.Config) skill.Library {
	usesSkills := func(settings agent.Config) bool { return slices.Contains(settings.Tools, skill.Name) }
	if !slices.ContainsFunc(slices.Collect(maps.Values(cfg.Agents)), usesSkills) {
		return skill.Library{}
	}
	library := skill.Load(cfg.Skills, cfg.PrivatePaths())
	for _, name := range slices.Sorted(maps.Keys(cfg.Agents)) {
		_, missing := library.Only(cfg.Agents[name].Skills)
		for _, wanted := range missing {
			library.Warnings = append(library.Warnings, fmt.Sprintf("%s: agents.%s.skills names it, but no such skill was found", wanted, name))
		}
	}
	return library
}

// skillsOf returns those of the skills that an agent has.
func skillsOf(settings agent.Config, all skill.Library) skill.Library {
	if settings.Skills == nil {
		return all
	}
	own, _ := all.Only(settings.Skills) // loadSkills has warned of the missing ones
	return own
}

// skillTools makes the tools that reach an agent's skills: skill, and a shell whose commands may read their files and run their scripts.
func skillTools(cfg *config.Config, skills skill.Library) map[string]tools.Tool {
	settings := cfg.Shell
	settings.ReadPaths = slices.Concat(settings.ReadPaths, skills.Folders())
	commands := shell.New(settings, shell.Options{Hidden: cfg.PrivatePaths()})
	return map[string]tools.Tool{skill.Name: skill.New(skills), commands.Spec().Name: commands}
}
