package main

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"ringcat/internal/netcat"
	"ringcat/internal/netcat/secure"
	"ringcat/internal/netcat/sock"
)

// A listSource is the value of an option such as --allow or --allow-file.
type listSource struct {
	value  string
	isFile bool
}

// openFiles reads or opens every file that the options name.
func (o *options) openFiles() error {
	for _, open := range []func() error{o.openReady, o.readLists, o.readKey, o.readCertificates, o.openRecord} {
		if err := open(); err != nil {
			return err
		}
	}
	return nil
}

func (o *options) openReady() error {
	switch o.readyFD {
	case 0:
	case unix.Stdout:
		o.Ready = os.Stdout
	case unix.Stderr:
		o.Ready = os.Stderr
	default:
		o.Ready = os.NewFile(uintptr(o.readyFD), "--ready-fd")
	}
	return nil
}

func (o *options) readLists() (err error) {
	// The allowed hosts are read even under --allow-any: a FIFO's writer waits for that.
	o.Allow, err = readList(o.allowed)
	if err != nil {
		return err
	}
	if o.given("allow-any") {
		o.Allow = nil
	}
	o.Deny, err = readList(o.denied)
	if err != nil || o.Deny == nil {
		return err
	}
	// A denied host must not get in because its name could not be looked up later.
	if err := o.Deny.ResolveAll(); err != nil {
		return fmt.Errorf("--deny: %w", err)
	}
	return nil
}

// readList returns nil if there are no sources.
func readList(sources []listSource) (*sock.HostList, error) {
	if len(sources) == 0 {
		return nil, nil
	}
	list := new(sock.HostList)
	for _, source := range sources {
		add := list.Add
		if source.isFile {
			add = list.AddFile
		}
		if err := add(source.value); err != nil {
			return nil, err
		}
	}
	return list, nil
}

func (o *options) readKey() (err error) {
	if !o.keyed() {
		return nil
	}
	var secret []byte
	if o.given("key") {
		secret, err = secure.ReadSecret(o.keyFile)
		if err != nil {
			return err
		}
	}
	o.Key, err = secure.NewKey(secret, o.job)
	return err
}

func (o *options) readCertificates() (err error) {
	switch {
	case o.firstGiven(tlsFlags) == "":
	case o.Mode == netcat.Listen:
		o.TLS, err = o.tls.Server()
	default:
		o.TLS, err = o.tls.Client(o.Host)
	}
	return err
}

func (o *options) openRecord() error {
	if !o.given("output") {
		return nil
	}
	mode := os.FileMode(0o666)
	isSecret := o.Key != nil || o.TLS != nil
	if isSecret {
		mode = 0o600
	}
	start := os.O_TRUNC
	if o.given("append-output") {
		start = os.O_APPEND
	}
	// A file that cannot be made private must be left as it is.
	if info, err := os.Stat(o.record); isSecret && err == nil && info.Mode().IsRegular() {
		if err := os.Chmod(o.record, info.Mode()&mode); err != nil {
			return fmt.Errorf("cannot keep the record from other users: %w", err)
		}
	}
	record, err := os.OpenFile(o.record, os.O_WRONLY|os.O_CREATE|start, mode)
	if err != nil {
		return err
	}
	o.Rules.Record = record
	return nil
}
