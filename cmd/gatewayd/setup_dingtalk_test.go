package main

import (
	"strings"
	"testing"

	"gatewayd/test/dingtalk"
)

// setUpDingTalk runs setup against an emulator whose QR code ends in the given status.
func setUpDingTalk(t *testing.T, registration string, more ...string) (server *dingtalk.Server, status int, output string) {
	chdirToFreshMachine(t)
	t.Setenv("DINGTALK_CLIENT_ID", "")
	server, err := dingtalk.Listen("127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	server.SetRegistration(registration)
	args := []string{"setup", "--base-url", serveScript(t, capableModel).URL, "--model", "chat", "--platform", "dingtalk", "--domain", server.URL}
	status, stdout, stderr := runCommand(t, append(args, more...)...)
	return server, status, stdout + stderr
}

func TestSetupCreatesADingTalkApp(t *testing.T) {
	server, status, output := setUpDingTalk(t, "SUCCESS")
	checked := strings.Contains(output, "the bot may send")
	if status != exitDone || !strings.Contains(output, server.URL+"/scan") || !checked || strings.Contains(output, server.ClientSecret) {
		t.Fatalf("got status %d:\n%s", status, output)
	}
	bot := writtenConfig(t, "gatewayd.yaml").Bots["main"]
	if bot.DingTalk.ClientID != server.ClientID || bot.DingTalk.ClientSecret != server.ClientSecret || bot.Streaming {
		t.Errorf("got %+v", bot)
	}
}

func TestSetupSaysWhyDingTalkMadeNoApp(t *testing.T) {
	_, status, output := setUpDingTalk(t, "FAIL")
	if status == exitDone || !strings.Contains(output, "only a developer") || !strings.Contains(output, "--app-id") || filesHere(t) != nil {
		t.Errorf("got status %d:\n%s", status, output)
	}
}

func TestSetupUsesAnExistingDingTalkApp(t *testing.T) {
	t.Setenv("DINGTALK_CLIENT_SECRET", "s3cret")
	server, status, output := setUpDingTalk(t, "WAITING", "--app-id", "dingabc", "--admin", "0123")
	if status != exitDone || server.Calls(dingtalk.PathPoll) > 0 {
		t.Fatalf("got status %d:\n%s", status, output)
	}
	bot := writtenConfig(t, "gatewayd.yaml").Bots["main"]
	if bot.DingTalk.ClientID != "dingabc" || bot.DingTalk.ClientSecret != "s3cret" || bot.Admins[0] != "0123" {
		t.Errorf("got %+v", bot)
	}
}
