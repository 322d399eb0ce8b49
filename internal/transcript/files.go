package transcript

import "regexp"

// schema8File matches the files that a result of the release with schema 8 mentions, which recorded no [Provenance].
var schema8File = regexp.MustCompile(`\.(outputs|mcp)/[\w-]+(\.\w+)?`)

// SavedFiles returns the names of the workspace files that were saved for an entry or shown in it as an image.
func (e Entry) SavedFiles() (names []string) {
	var images []Image
	switch {
	case e.User != nil:
		images = e.User.Images
		for _, file := range e.User.Attachments {
			names = append(names, file.Path)
		}
		if e.User.Provenance != nil {
			names = append(names, e.User.Provenance.Files...)
		}
	case e.Result != nil && e.Result.Provenance != nil:
		images = e.Result.Images
		names = append(names, e.Result.Provenance.Files...)
	case e.Result != nil && !e.Result.Failed: // the text of a failure may repeat a name that the model chose
		names = schema8File.FindAllString(e.Result.Text, -1)
	case e.Clip != nil && e.Clip.Path != "":
		names = []string{e.Clip.Path}
	}
	for _, image := range images {
		names = append(names, image.Path)
	}
	return names
}
