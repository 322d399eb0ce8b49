package tools

// BuiltIn lists the names of the built-in tools, which an agent's settings choose from.
func BuiltIn() []string {
	return []string{
		"read_file", "write_file", "edit_file", "list_files", "search_files", "send_file",
		"shell", "web_fetch", "web_search", "manage_connections",
		"memory", "search_history", "schedule", "skill", "delegate", "ask_user", "send_message",
		"feishu_docs", "feishu_tables", "feishu_calendar", "feishu_tasks", "feishu_people", "feishu_messages",
	}
}
