package main

import (
	"fmt"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"ringcat/internal/common/files"
	"ringcat/internal/netcat"
	"ringcat/internal/netcat/secure"
	"ringcat/internal/netcat/sock"
)

// openFiles reads or opens every file that the options name.
func (o *options) openFiles() error {
	return inTurn(o.openReady, o.readLists, o.readKey, o.readCertificates, o.openRecord)
}

func (o *options) openReady() error {
	switch o.readyFD {
	case 0:
		return nil
	case unix.Stdout:
		o.Ready = os.Stdout
	case unix.Stderr:
		o.Ready = os.Stderr
	default:
		o.Ready = files.Inherited(o.readyFD)
	}
	if o.Ready == nil {
		return fmt.Errorf("--ready-fd %[1]d: the descriptor is not open: add %[1]d>FILE", o.readyFD)
	}
	return nil
}

func (o *options) readLists() (err error) {
	// The allowed hosts are read even under --allow-any: a FIFO's writer waits for that.
	o.Allow, err = sock.ReadHostList(o.allowed, o.allowedFiles)
	if err != nil {
		return err
	}
	if o.given("allow-any") {
		o.Allow = nil
	}
	o.Deny, err = sock.ReadHostList(o.denied, o.deniedFiles)
	if err != nil || o.Deny == nil {
		return err
	}
	// A denied host must not get in because its name could not be looked up later.
	if err := o.Deny.ResolveAll(); err != nil {
		return fmt.Errorf("--deny: %w", err)
	}
	return nil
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
	if o.recordIsAnInput() {
		return fmt.Errorf("cannot record to %q, since this command also reads that file", o.record)
	}
	return o.RecordTo(o.record, o.given("append-output"))
}

// recordIsAnInput reports whether the record would destroy standard input, a key or a list.
func (o *options) recordIsAnInput() bool {
	record, err := os.Stat(o.record)
	if err != nil || !record.Mode().IsRegular() {
		return false
	}
	isRecord := func(info os.FileInfo, err error) bool { return err == nil && os.SameFile(info, record) }
	named := slices.Concat([]string{o.keyFile, o.tls.KeyFile, o.tls.CertFile, o.tls.TrustFile}, o.allowedFiles, o.deniedFiles)
	return isRecord(os.Stdin.Stat()) || slices.ContainsFunc(named, func(path string) bool { return isRecord(os.Stat(path)) })
}
