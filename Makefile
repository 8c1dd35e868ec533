SOURCES := go.mod go.sum $(shell find cmd internal -name '*.go' ! -name '*_test.go')

.PHONY: build test lint

build: bin/ringctl

bin/ringctl: $(SOURCES)
	scripts/build.sh

test: build
	go test -count=1 ./...
