package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
)

const maxLineBytes = 1 << 20

type line struct {
	text string
	err  error
}

// readLines closes its channel at the end of in. Nothing waits for its goroutine, since a read from a terminal cannot be cancelled.
func readLines(ctx context.Context, in io.Reader) <-chan line {
	lines := make(chan line)
	deliver := func(l line) {
		select {
		case lines <- l:
		case <-ctx.Done():
		}
	}
	go func() {
		defer close(lines)
		scanner := bufio.NewScanner(in)
		scanner.Buffer(nil, maxLineBytes)
		for ctx.Err() == nil && scanner.Scan() {
			deliver(line{text: scanner.Text()})
		}
		if err := scanner.Err(); err != nil {
			deliver(line{err: fmt.Errorf("reading a line of at most %d bytes: %w", maxLineBytes, err)})
		}
	}()
	return lines
}
