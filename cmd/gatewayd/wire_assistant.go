package main

import (
	"slices"

	"go.uber.org/zap"

	"gatewayd/internal/config"
	"gatewayd/internal/tools"
	"gatewayd/internal/tools/history"
	"gatewayd/internal/tools/memory"
	"gatewayd/internal/tools/schedule"
	"gatewayd/internal/tools/shell"
	"gatewayd/internal/tools/skill"
)

// assistantTools makes the tools for memory, history, schedules and skills.
func (d *daemon) assistantTools(cfg *config.Config, skills skill.Library) []tools.Tool {
	for _, fault := range skills.Warnings {
		d.log.Warn("skipped a skill", zap.String("cause", fault))
	}
	calendar, _ := cfg.Schedules.LoadCalendar() // newSetup refuses a faulty one
	return []tools.Tool{
		memory.New(cfg.Memory, d.store.Memories()), history.New(d.store),
		schedule.New(cfg.ScheduleSettings(), calendar, d.store.Schedules()), skill.New(skills),
	}
}

// loadSkills reads the skills from disk, if any agent uses them.
func loadSkills(cfg *config.Config) skill.Library {
	for _, settings := range cfg.Agents {
		if slices.Contains(settings.Tools, skill.Name) {
			return skill.Load(cfg.Skills, cfg.PrivatePaths())
		}
	}
	return skill.Library{}
}

// withSkills returns shell settings that let commands read the skills' files and run their scripts.
func withSkills(settings shell.Config, skills skill.Library) shell.Config {
	settings.ReadPaths = slices.Concat(settings.ReadPaths, skills.Folders())
	return settings
}
