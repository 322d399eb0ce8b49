package tasks

import (
	"path"
	"slices"

	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/markdown"
	"gatewayd/internal/store"
	"gatewayd/internal/tools"
	"gatewayd/internal/transcript"
	"gatewayd/internal/workspace"
)

// resultsBytes is what the texts of one delegation's results may take together. The rest of a tool's result is for their headings.
const resultsBytes = tools.MaxOutput * 3 / 4

// Running is what the turn of a task knows about that task.
type Running struct {
	store.Task
	Of     store.Delegation
	parent store.Conversation
	// siblings counts the tasks of the delegation, this one included.
	siblings int
}

// Load reads the task whose conversation is c. If its rows are gone, the error is [store.ErrNotFound].
func Load(q store.Queries, c store.Conversation) (*Running, error) {
	task, err := q.Task(c.ID)
	if err != nil {
		return nil, err
	}
	d, err := q.Delegation(task.Delegation)
	if err != nil {
		return nil, err
	}
	all, err := q.Tasks(d.ID)
	if err != nil {
		return nil, err
	}
	parent, err := q.Conversation(c.Parent)
	return &Running{Task: task, Of: d, parent: parent, siblings: max(len(all), 1)}, err
}

// PrepareResult copies a task's files to its parent's workspace, and returns the result that names them.
// An answer that is too long goes there as a file too. Calling it again does no harm.
func (r *Running) PrepareResult(bot *bots.Bot, scope tools.Scope, c store.Conversation, turn transcript.Turn, answer string) store.TaskResult {
	language := r.Of.Language
	destination := bot.Workspace(r.parent.Key)
	if turn.Privacy() != transcript.Public { // only the turn that gets the result deletes the files before other people's turns can find them
		destination = workspace.HeldPath(bot.Workspaces, c.Key)
	}
	files, err := returnFiles(bot, scope, c.Key, bot.Workspace(r.parent.Key), destination, answer)
	var aboutFiles string
	if len(files) > 0 {
		aboutFiles = i18n.Lines(filesReturned.In(language), markdown.CodeBlock("", i18n.Lines(files...)))
	}
	if err != nil {
		aboutFiles = i18n.Paragraphs(aboutFiles, filesMissing.In(language, err))
	}

	text, rest := markdown.Cut(answer, resultsBytes/r.siblings)
	if rest != "" {
		name := path.Join(workspace.TaskFolder(c.Key), wholeResultName)
		if err := bot.Disk.Save(destination, name, []byte(answer)); err != nil {
			text = i18n.Paragraphs(text, resultCutOnly.In(language, err))
		} else {
			text = i18n.Paragraphs(text, resultCut.In(language, name))
			files = append(files, name)
		}
	}
	return store.TaskResult{
		Text:       i18n.Paragraphs(markdown.CloseFence(text), aboutFiles),
		Provenance: transcript.Provenance{Quoted: quotedIn(turn), Files: files},
		Privacy:    turn.Privacy(),
	}
}

// quotedIn lists the people whose words a turn has read.
func quotedIn(turn transcript.Turn) []string {
	var quoted []string
	for _, e := range turn {
		if e.Note == nil {
			quoted = append(quoted, e.Quoted()...)
		}
	}
	slices.Sort(quoted)
	return slices.Compact(quoted)
}
