package documents

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strconv"
	"syscall"
	"time"
)

// childName is the name under which the program starts itself. The arguments are a job's decoder, memory, timeout and args.
const childName = "gatewayd-decoder"

// The exit statuses of a child that gives no output.
const (
	exitCrashed    = 2 // the Go runtime's, after a panic or when memory runs out
	exitDamaged    = 3
	exitUnconfined = 4
	exitNotLoaded  = 5 // its output is the cause
)

// A Decoder reads a whole file and returns what it makes of it. In a child it can open nothing else.
type Decoder func(input *io.SectionReader) ([]byte, error)

// A Loader prepares a decoder before the child is confined, and so before it has read any of its input.
// It is given the memory that the decoder may use, and the job's arguments.
type Loader func(memory int64, args []string) (Decoder, error)

// ErrOutOfMemory is the error of a decoder that keeps to the limit on memory by itself, and has reached it.
var ErrOutOfMemory = errors.New("the decoder has run out of memory")

// decoders are those that need no loader.
var decoders = map[string]Decoder{"picture": convertPicture}

// RunChildIfAsked never returns in a process that a [Pool] started, and does nothing in any other.
// Call it first thing in main, and in the TestMain of a package that decodes large files.
// A program that reads only pictures needs no loaders.
func RunChildIfAsked(loaders map[string]Loader) {
	if os.Args[0] != childName {
		return
	}
	name := os.Args[1]
	load := loaders[name]
	if load == nil {
		load = func(int64, []string) (Decoder, error) { return decoders[name], nil }
	}
	syscall.Exit(decodeStdin(load, os.Args[2], os.Args[3], os.Args[4:])) // os.Exit waits for a second under the race detector
}

// decodeStdin confines this process, decodes the file on standard input to standard output, and returns the exit status.
func decodeStdin(load Loader, memoryArg, timeoutArg string, args []string) int {
	memory, _ := strconv.ParseInt(memoryArg, 10, 64) // the daemon wrote both arguments
	timeout, _ := time.ParseDuration(timeoutArg)
	// The daemon kills a child that is late. This timer is for a child whose daemon has died. Starting
	// it also makes the runtime open the descriptors that it needs, which it could not do once confined.
	time.AfterFunc(2*timeout, func() { syscall.Exit(exitCrashed) })
	debug.SetMemoryLimit(memory)
	decode, err := load(memory, args)
	if err != nil || decode == nil {
		fmt.Fprint(os.Stdout, err)
		return exitNotLoaded
	}
	info, err := os.Stdin.Stat()
	if err != nil {
		return exitUnconfined
	}
	if err := confine(memory); err != nil {
		return exitUnconfined
	}

	output, err := decode(io.NewSectionReader(os.Stdin, 0, info.Size()))
	if errors.Is(err, ErrOutOfMemory) {
		return exitCrashed
	}
	if err != nil {
		return exitDamaged
	}
	if _, err := os.Stdout.Write(output); err != nil {
		return exitCrashed
	}
	return 0
}
