package transcript

// entryOverhead is about the memory that an entry takes beside its texts, with its message in a prompt.
const entryOverhead = 512

// Bytes returns about how much memory entries take. It leaves out images, whose bytes stay in their files.
func Bytes(entries []Entry) int64 {
	var total int64
	for _, e := range entries {
		total += int64(entryOverhead + e.textBytes())
	}
	return total
}

func (e Entry) textBytes() (size int) {
	switch {
	case e.User != nil:
		size = len(e.User.Text) + len(e.User.Context) + e.User.Note.bytes()
	case e.Assistant != nil:
		size = len(e.Assistant.Text) + len(e.Assistant.Reasoning.Text) + len(e.Assistant.Reasoning.Opaque)
		for _, call := range e.Assistant.Calls {
			size += len(call.Arguments) + len(call.Opaque)
		}
	case e.Result != nil:
		size = len(e.Result.Text)
	case e.Advice != nil:
		size = len(e.Advice.Text)
	case e.Caption != nil:
		size = len(e.Caption.Text)
	case e.Summary != nil:
		size = len(e.Summary.Text)
	case e.Note != nil:
		for _, line := range e.Note.Lines {
			size += len(line)
		}
	}
	return size
}
