package main

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"gatewayd/test/model"
)

var (
	// noteDate finds the asker's date in the note that the gateway puts ahead of a request.
	noteDate = regexp.MustCompile(`\nTime: \w+ (\d{4}-\d\d-\d\d)`)
	// speaker matches the name that the gateway puts ahead of a request in a group.
	speaker = regexp.MustCompile(`^\[\w+\] `)
	docLink = regexp.MustCompile(`https://[\w.]+/docx/\w+`)
)

// standIn is the script that replaces a model. It calls the tool that a model would call for each sample request of
// the guides, searches the knowledge bases for any other question, and echoes the rest. It shows a tool's result as it is.
func standIn(r *model.Request) model.Reply {
	last := r.Messages[len(r.Messages)-1]
	if last.Role == "tool" {
		return afterTool(r.Messages[len(r.Messages)-2].Calls, last.Text)
	}
	text := speaker.ReplaceAllString(last.Text, "")
	for _, reply := range []model.Reply{sampleCall(text, tomorrow(r)), searchCall(text)} {
		if len(reply.Calls) > 0 && slices.Contains(r.Tools, reply.Calls[0].Name) {
			return reply
		}
	}
	if slices.Contains(r.Tools, "look_up_order") { // the tool with which gatewayd doctor tries a model
		return model.Call("look_up_order", map[string]any{"order": "A17"})
	}
	return model.Echo(r)
}

// sampleCall returns the call for a sample request, or an empty reply for any other text.
func sampleCall(text, tomorrow string) model.Reply {
	book := func(title string) model.Reply {
		return model.Call("feishu_calendar", map[string]any{"action": "create", "title": title, "start": tomorrow + " 15:00", "people": []string{"Bob"}})
	}
	switch strings.ToLower(strings.TrimRight(text, " .?。？")) {
	case "what is on my calendar tomorrow", "我明天有什么日程":
		return model.Call("feishu_calendar", map[string]any{"action": "agenda", "start": tomorrow})
	case "book a launch review with bob tomorrow at 15:00":
		return book("Launch review")
	case "明天下午三点约 bob 开发布评审会":
		return book("发布评审会")
	case "what are the risks in the launch plan":
		return model.Call("feishu_docs", map[string]any{"action": "search", "query": "Launch plan"})
	case "发布计划里有哪些风险":
		return model.Call("feishu_docs", map[string]any{"action": "search", "query": "发布计划"})
	}
	return model.Reply{}
}

// searchCall returns a search for a question, or an empty reply for any other text.
func searchCall(text string) model.Reply {
	isQuestion := strings.HasSuffix(text, "?") || strings.HasSuffix(text, "？")
	isPlainText := !strings.HasPrefix(text, "[") // the gateway puts what it says of attachments in brackets
	if !isQuestion || !isPlainText {
		return model.Reply{}
	}
	return model.Call("search_knowledge", map[string]any{"query": text})
}

// afterTool reads the first document that a search of Feishu has found, and shows any other result.
func afterTool(calls []model.ToolCall, result string) model.Reply {
	searchedDocs := slices.ContainsFunc(calls, func(c model.ToolCall) bool {
		return c.Name == "feishu_docs" && strings.Contains(c.Arguments, `"search"`)
	})
	if link := docLink.FindString(result); searchedDocs && link != "" {
		return model.Call("feishu_docs", map[string]any{"action": "read", "link": link})
	}
	return model.Reply{Text: "A model would answer from this:\n\n" + result}
}

// tomorrow returns the day after that of the latest request, in the asker's time zone.
func tomorrow(r *model.Request) string {
	today := time.Now()
	for _, note := range noteDate.FindAllStringSubmatch(r.Text("user"), -1) {
		if date, err := time.Parse(time.DateOnly, note[1]); err == nil {
			today = date
		}
	}
	return today.AddDate(0, 0, 1).Format(time.DateOnly)
}
