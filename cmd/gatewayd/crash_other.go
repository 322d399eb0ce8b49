//go:build !unix

package main

// abortOnCrash does nothing on a system without signals.
func abortOnCrash() error { return nil }
