package transcript

// Untranscribed says why the words of a voice note are not known.
type Untranscribed string

// The reasons for a voice note to have no words.
const (
	NoTranscriber       Untranscribed = "no_model"
	TranscriptionFailed Untranscribed = "failed"
	VoiceTooLong        Untranscribed = "too_long"
	NoSpeech            Untranscribed = "no_speech"
)
