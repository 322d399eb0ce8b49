package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"gatewayd/internal/chat"
)

// A setupPlatform is what setup knows of a chat platform on which it can create a bot.
type setupPlatform struct {
	// name is the value of --platform and of the bot's platform setting, and the default of its domain.
	name string
	// idKey and secretKey are the bot's settings for --app-id and --app-secret-file.
	idKey, secretKey string
	// exampleID shows in the configuration what a person's id looks like.
	exampleID string
	// register creates an app by QR code, and adds it to the draft.
	register func(*wizard, context.Context) error
	// diagnoser returns what checks the draft's new app.
	diagnoser func(configDraft) chat.Diagnoser
	// unchecked tells of what that check cannot see. It may be empty.
	unchecked string
}

// setupPlatforms lists the platforms. The first is the default.
func setupPlatforms() []setupPlatform {
	return []setupPlatform{
		feishuSetup(),
		dingTalkSetup(),
		weComSetup(),
	}
}

func setupPlatformNames() string {
	var names []string
	for _, p := range setupPlatforms() {
		names = append(names, p.name)
	}
	return strings.Join(names, ", ")
}

// variable returns the environment variable for one of the bot's settings, such as FEISHU_APP_ID.
func (p setupPlatform) variable(key string) string { return strings.ToUpper(p.name + "_" + key) }

func (p setupPlatform) isFeishu() bool { return p.name == "feishu" }

// choosePlatform applies --platform, and refuses the flags that the platform has no use for.
func (w *wizard) choosePlatform() error {
	for _, p := range setupPlatforms() {
		if !strings.EqualFold(p.name, w.platformName) {
			continue
		}
		if !p.isFeishu() && (len(w.feishuTools) > 0 || w.accountsURL != "") {
			return usageError{errors.New("--feishu-tools and --accounts-url are only for --platform feishu")}
		}
		w.draft.platform = p
		return nil
	}
	return usageError{fmt.Errorf("--platform: %q is not one of %s", w.platformName, setupPlatformNames())}
}
