package documents

import (
	"io"
	"os"
	"runtime/debug"
	"strconv"
	"syscall"
	"time"
)

// childName is the name under which the program starts itself. The arguments are a job's decoder, memory and timeout.
const childName = "gatewayd-decoder"

// The exit statuses of a child that gives no output.
const (
	exitCrashed    = 2 // the Go runtime's, after a panic or when memory runs out
	exitDamaged    = 3
	exitUnconfined = 4
)

// A decoder reads a whole file and returns what it makes of it. In a child it can open nothing else.
type decoder func(input *io.SectionReader) ([]byte, error)

var decoders = map[string]decoder{"picture": convertPicture}

// RunChildIfAsked never returns in a process that a [Pool] started, and does nothing in any other.
// Call it first thing in main, and in the TestMain of a package that decodes large files.
func RunChildIfAsked() {
	if os.Args[0] == childName {
		syscall.Exit(decodeStdin(decoders[os.Args[1]], os.Args[2], os.Args[3])) // os.Exit waits for a second under the race detector
	}
}

// decodeStdin confines this process, decodes the file on standard input to standard output, and returns the exit status.
func decodeStdin(decode decoder, memoryArg, timeoutArg string) int {
	memory, _ := strconv.ParseInt(memoryArg, 10, 64) // the daemon wrote both arguments
	timeout, _ := time.ParseDuration(timeoutArg)
	// The daemon kills a child that is late. This timer is for a child whose daemon has died. Starting
	// it also makes the runtime open the descriptors that it needs, which it could not do once confined.
	time.AfterFunc(2*timeout, func() { syscall.Exit(exitCrashed) })
	debug.SetMemoryLimit(memory)
	info, err := os.Stdin.Stat()
	if err != nil {
		return exitUnconfined
	}
	if err := confine(memory); err != nil {
		return exitUnconfined
	}

	output, err := decode(io.NewSectionReader(os.Stdin, 0, info.Size()))
	if err != nil {
		return exitDamaged
	}
	if _, err := os.Stdout.Write(output); err != nil {
		return exitCrashed
	}
	return 0
}
