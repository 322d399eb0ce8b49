package web

import (
	"strings"
	"testing"
	"time"

	"gatewayd/internal/chat"
)

func TestALongPreviewKeepsItsBeginningAndIsSavedLessOften(t *testing.T) {
	withAdapter(t, func(t *testing.T, a *Adapter) {
		preview := a.Preview(chat.PreviewOptions{To: chat.Address{Chat: room}, State: "draft"})
		show := func(frame chat.Frame, want string) {
			t.Helper()
			must(t, preview.Show(t.Context(), frame))
			draft, err := a.options.Store.Draft(t.Context(), room)
			must(t, err)
			if draft.Text != want {
				t.Fatalf("the draft has %d bytes, want %d", len(draft.Text), len(want))
			}
		}
		long := strings.Repeat("A sentence.\n\n", 2*draftBytesPerSecond/len("A sentence.\n\n"))

		show(chat.Frame{Text: "A"}, "A")
		show(chat.Frame{Text: "A sentence."}, "A sentence.")
		time.Sleep(time.Second)
		show(chat.Frame{Text: long}, long)
		time.Sleep(time.Second)
		show(chat.Frame{Text: long + "One"}, long)
		time.Sleep(time.Second)
		show(chat.Frame{Text: long + "One more"}, long+"One more")
		show(chat.Frame{Text: long + "One more.", Tool: "read_file"}, long+"One more.")
	})
}
