package platforms

import (
	"context"
	"encoding/json"
	"fmt"

	"gatewayd/internal/chat"
)

// MustJSON encodes plain data, such as what an adapter stores with a part or a preview.
// It panics if v cannot be encoded, which is a mistake in the adapter's own types.
func MustJSON(v any) json.RawMessage {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return data
}

// DecodeOptional decodes JSON that may be absent. Empty data gives the zero value.
func DecodeOptional[T any](data []byte) (T, error) {
	var v T
	if len(data) == 0 {
		return v, nil
	}
	err := json.Unmarshal(data, &v)
	return v, err
}

// SavePreviewState stores state as JSON, for the reply or a later process to find the preview by.
func SavePreviewState(ctx context.Context, o chat.PreviewOptions, state any) error {
	if err := o.Save(ctx, chat.PreviewState(MustJSON(state))); err != nil {
		return fmt.Errorf("save a preview's state: %w", err)
	}
	return nil
}

// LoadPreviewState decodes what [SavePreviewState] stored. It reports no error, because
// an unreadable state, like an empty one, only means that there is no preview to find.
func LoadPreviewState[T any](saved chat.PreviewState) T {
	state, _ := DecodeOptional[T]([]byte(saved))
	return state
}
