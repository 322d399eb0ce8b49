package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"gatewayd/internal/config"
	"gatewayd/internal/outbound"
)

// A wizard holds the state of gatewayd setup. The flags give its fields their first values.
type wizard struct {
	out    io.Writer
	prompt *prompter // nil without a terminal

	output string
	force  bool

	provider, keyFile string
	skipModelCheck    bool

	platformName            string
	accountsURL, secretFile string
	feishuTools             []string

	draft configDraft
}

func newSetupCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "setup",
		Short: "Choose a model, create the bot's app by QR code and write the configuration",
		Long: "Choose a model, create the bot's app on a chat platform by QR code and write the configuration.\n" +
			"On a terminal it asks for what the flags leave out. Secrets come from files or variables, never from flags.",
		Args: cobra.NoArgs,
	}
	w := &wizard{}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&w.output, "output", "gatewayd.yaml", "write the configuration to `FILE`")
	flags.BoolVar(&w.force, "force", false, "replace that file if it exists")
	flags.StringVar(&w.provider, "provider", "", "the `NAME` of the model's provider: "+providerNames())
	flags.StringVar(&w.draft.baseURL, "base-url", "", "the `URL` of an OpenAI-compatible server, or another address for the provider")
	flags.StringVar(&w.draft.model, "model", "", "the provider's `NAME` for the model")
	flags.StringVar(&w.keyFile, "api-key-file", "",
		"read the model's key from `FILE` "+
			"(default: the provider's variable, such as $DEEPSEEK_API_KEY; with --base-url alone, $OPENAI_API_KEY)")
	flags.BoolVar(&w.skipModelCheck, "skip-model-check", false, "do not try the model")
	flags.StringVar(&w.platformName, "platform", "feishu", "the `NAME` of the chat platform: "+setupPlatformNames())
	flags.StringVar(&w.draft.appID, "app-id", "",
		"use the app with this `ID` instead of creating one (default: the platform's variable, such as $FEISHU_APP_ID)")
	flags.StringVar(&w.secretFile, "app-secret-file", "",
		"read that app's secret from `FILE` (default: the platform's variable, such as $FEISHU_APP_SECRET)")
	flags.StringSliceVar(&w.draft.admins, "admin", nil, "the id of an admin, which on Feishu is an open_id; repeat for more `IDS`")
	flags.StringVar(&w.draft.timeZone, "time-zone", "", "the `ZONE` of the bot's users, such as Asia/Shanghai (default: the system's)")
	flags.StringSliceVar(&w.feishuTools, "feishu-tools", nil,
		"let the agent work in Feishu as the person who asks, with these `TOOLS`: all, or some of "+strings.Join(feishuToolChoices(), ", "))
	flags.StringVar(&w.draft.domain, "domain", "",
		"feishu, lark, or the `URL` of a private deployment (default $FEISHU_DOMAIN, then as the tenant says)")
	flags.StringVar(&w.accountsURL, "accounts-url", "", "the `URL` of a private deployment's accounts server")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		w.out = cmd.OutOrStdout()
		w.prompt = newPrompter(cmd.InOrStdin(), w.out)
		w.useNetwork()
		return w.run(cmd.Context())
	}
	return cmd
}

// useNetwork takes the proxy and the CAs from the environment and .env, since there is no configuration yet.
func (w *wizard) useNetwork() {
	network := config.LoadNetwork(config.Source{Environ: os.Environ()})
	for _, warning := range network.Warnings {
		w.printLine("%s.", printable(warning))
	}
	outbound.Use(network)
}

// run carries out the setup. Every step that can fail or be cancelled comes before the app is
// created, because the platform gives out the app's secret only once.
func (w *wizard) run(ctx context.Context) error {
	if err := w.choosePlatform(); err != nil {
		return err
	}
	if err := w.checkZoneFlag(); err != nil {
		return err
	}
	if err := w.chooseFeishuTools(); err != nil {
		return err
	}
	if err := w.prepareOutput(); err != nil {
		return err
	}
	if err := w.prepareApp(); err != nil {
		return err
	}
	if err := w.chooseModel(ctx); err != nil {
		return err
	}
	if err := w.chooseZone(); err != nil {
		return err
	}
	// From here on a signal only ends the wait for the scan. It cannot end the process before the secret is saved.
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	createsApp := w.draft.appID == ""
	if createsApp {
		if err := w.createApp(ctx); err != nil {
			return err
		}
	}
	if err := saveSecretFile(w.output, w.draft.yaml(), w.force); err != nil {
		return fmt.Errorf("write the configuration: %w\n"+
			"The app is %s, and the developer console shows its secret. To go on with it, pass --app-id", err, w.draft.appID)
	}
	if createsApp {
		w.checkNewApp(ctx)
	} else {
		w.printToolNeeds()
	}
	w.printNextSteps()
	return nil
}

func (w *wizard) printNextSteps() {
	w.printLine("\nWrote %s for the app %s. It holds secrets, so only you can read it.", w.output, printable(w.draft.appID))
	if len(w.draft.admins) == 0 {
		w.printLine("Nobody is admitted yet. Write to the bot, find your id in the daemon's log, and add it to admins.")
	}
	flag := ""
	if w.output != "gatewayd.yaml" {
		flag = fmt.Sprintf(" --config %q", w.output)
	}
	w.printLine("Next:\n  gatewayd doctor%s\n  gatewayd serve%s", flag, flag)
}

// printLine prints a line. It ignores a write error, which must not keep a new app's secret from being saved.
func (w *wizard) printLine(format string, args ...any) {
	_, _ = fmt.Fprintf(w.out, format+"\n", args...)
}

// missingInput returns the error for a value that no flag gave, when there is no terminal to ask on.
func missingInput(what string) error {
	return usageError{errors.New("there is no terminal to ask on, so give " + what)}
}
