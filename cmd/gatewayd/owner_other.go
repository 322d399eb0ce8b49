//go:build !unix

package main

func becomeOwnerOf(string) (name string, err error) { return "", nil }
