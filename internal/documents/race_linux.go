//go:build race

package documents

// raceDetector is set in a build whose shadow memory would pass any limit on mappings.
const raceDetector = true
