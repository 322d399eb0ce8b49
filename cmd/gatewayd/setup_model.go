package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"gatewayd/internal/config"
)

// A provider is a model service in setup's menu.
type provider struct {
	name, api, baseURL string
	// keyVariable names the provider's own variable, so that no key goes to another provider.
	// It is empty if the provider needs no key.
	keyVariable string
}

const otherProvider = "other"

func providers() []provider {
	return []provider{
		{"deepseek", "openai", "https://api.deepseek.com/v1", "DEEPSEEK_API_KEY"},
		{"qwen", "openai", "https://dashscope.aliyuncs.com/compatible-mode/v1", "DASHSCOPE_API_KEY"},
		{"kimi", "openai", "https://api.moonshot.cn/v1", "MOONSHOT_API_KEY"},
		{"glm", "openai", "https://open.bigmodel.cn/api/paas/v4", "ZHIPUAI_API_KEY"},
		{"minimax", "openai", "https://api.minimaxi.com/v1", "MINIMAX_API_KEY"},
		{"doubao", "openai", "https://ark.cn-beijing.volces.com/api/v3", "ARK_API_KEY"},
		{"openai", "responses", "https://api.openai.com/v1", "OPENAI_API_KEY"},
		{"anthropic", "anthropic", "https://api.anthropic.com", "ANTHROPIC_API_KEY"},
		{"gemini", "openai", "https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY"},
		{"openrouter", "openai", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"},
		{"ollama", "openai", "http://127.0.0.1:11434/v1", ""},
		{otherProvider, "openai", "", "OPENAI_API_KEY"},
	}
}

func providerNames() string {
	var names []string
	for _, p := range providers() {
		names = append(names, p.name)
	}
	return strings.Join(names, ", ")
}

// findProvider finds a provider by its name or its number in the menu.
func findProvider(choice string) (provider, bool) {
	for i, p := range providers() {
		if strings.EqualFold(choice, p.name) || choice == strconv.Itoa(i+1) {
			return p, true
		}
	}
	return provider{}, false
}

// chooseModel asks until the draft has a model that works, or one that the person keeps although it does not.
func (w *wizard) chooseModel(ctx context.Context) error {
	for isRetry := false; ; isRetry = true {
		if err := w.askForModel(ctx, isRetry); err != nil {
			return err
		}
		cfg, err := w.draft.load()
		if err != nil && (w.prompt == nil || !errors.As(err, new(modelSettingError))) {
			return err
		}
		if err != nil {
			w.printLine("%v", err)
		} else {
			accepted, err := w.tryModel(ctx, cfg)
			if accepted || err != nil {
				return err
			}
		}
		w.provider, w.draft.baseURL, w.draft.model = "", "", ""
	}
}

// tryModel sends the model a few requests, and reports whether setup should go on with it.
func (w *wizard) tryModel(ctx context.Context, cfg *config.Config) (accepted bool, err error) {
	if w.skipModelCheck {
		return true, nil
	}
	w.printLine("Trying the model…")
	ctx, cancel := context.WithTimeout(ctx, defaultDoctorTimeout)
	defer cancel()
	d := newDaemon(cfg, io.Discard)
	if err := runDiagnostics(ctx, w.out, []diagnostic{d.modelDiagnostic(cfg, "main", nil)}, d.secrets); err == nil {
		return true, nil
	}
	if w.prompt == nil {
		return false, errors.New("the model does not work, so nothing was created or written; --skip-model-check takes it as it is")
	}
	return w.prompt.confirm("Keep this model all the same?")
}

// askForModel fills the draft's model from the flags, and asks for the rest. On a retry
// it asks for the key even if a file or a variable gives one.
func (w *wizard) askForModel(ctx context.Context, isRetry bool) error {
	p, err := w.chooseProvider()
	if err != nil {
		return err
	}
	d := &w.draft
	d.api = p.api
	d.baseURL = cmp.Or(d.baseURL, p.baseURL)
	if d.api == "responses" && strings.TrimSuffix(d.baseURL, "/") != p.baseURL {
		d.api = "openai" // a relay may serve only chat completions
	}
	if err := w.require(&d.baseURL, "Base URL, often ending in /v1", "--base-url"); err != nil {
		return err
	}
	if err := w.askForKey(p, isRetry); err != nil {
		return err
	}
	return w.askForModelName(ctx)
}

func (w *wizard) askForKey(p provider, isRetry bool) (err error) {
	d := &w.draft
	d.apiKey = ""
	if !isRetry {
		d.apiKey, err = readSecret("--api-key-file", w.keyFile, p.keyVariable)
		if err != nil {
			return err
		}
	}
	switch {
	case d.apiKey != "":
		w.printLine("Using the key in %s.", cmp.Or(w.keyFile, "$"+p.keyVariable))
	case p.keyVariable == "":
	case w.prompt != nil:
		d.apiKey, err = w.prompt.secret("API key, if the server needs one")
	case p.name != otherProvider:
		err = missingInput("--api-key-file, or set " + p.keyVariable)
	}
	return err
}

func (w *wizard) chooseProvider() (provider, error) {
	if w.provider == "" && w.draft.baseURL != "" {
		w.provider = otherProvider
	}
	if w.provider != "" {
		p, ok := findProvider(w.provider)
		if !ok {
			return p, usageError{fmt.Errorf("--provider must be one of %s", providerNames())}
		}
		return p, nil
	}
	if w.prompt == nil {
		return provider{}, missingInput("--provider or --base-url")
	}
	w.printLine("\nWhere does the model run?")
	for i, p := range providers() {
		w.printLine("%4d  %-11s %s", i+1, p.name, cmp.Or(p.baseURL, "any OpenAI-compatible server"))
	}
	for {
		choice, err := w.prompt.line("Provider, by number or name")
		if p, ok := findProvider(choice); ok || err != nil {
			return p, err
		}
	}
}

// require asks for a value until there is one.
func (w *wizard) require(value *string, question, flag string) (err error) {
	*value = strings.TrimSpace(*value)
	for *value == "" && err == nil {
		if w.prompt == nil {
			return missingInput(flag)
		}
		*value, err = w.prompt.line(question)
	}
	return err
}
