SOURCES := go.mod go.sum $(shell find cmd internal -name '*.go' ! -name '*_test.go')
SCRIPTS := homework4.sh .ci/run $(wildcard scripts/*.sh docs/tutorial/*.sh completions/*.bash)
LINTER ?= go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
PREFIX ?= /usr/local

.PHONY: build test lint dist install uninstall pictures bench scale test-slurm clean

build: bin/ringctl

# One run makes both programs.
bin/ringctl: $(SOURCES)
	scripts/build.sh

# go test says nothing of skipped tests, so they sign a list.
test: build
	@export RIG_SKIPS="$$(mktemp)"; go test -count=1 -parallel 6 -timeout 30m ./...; status=$$?; \
		sort "$$RIG_SKIPS" | uniq -c; rm "$$RIG_SKIPS"; exit $$status

lint:
	go vet -tags scale ./...
	$(LINTER) run
	shellcheck --external-sources $(SCRIPTS)
	mandoc -Tlint -Wwarning man/*.1

dist:
	scripts/dist.sh archives

install: build
	scripts/dist.sh install '$(PREFIX)' '$(DESTDIR)'

uninstall:
	scripts/dist.sh uninstall '$(PREFIX)' '$(DESTDIR)'

pictures: build
	scripts/pictures.sh

# The last three need root.
bench: build
	scripts/bench-elect.sh
	scripts/bench-transfer.sh
	go test -run '^$$' -bench . ./internal/sim

scale: build
	CI=true go test -count=1 -tags scale -parallel 1 -timeout 1h -v -run 'TestScale|TestSoak' ./test/cluster

test-slurm: build
	scripts/slurm-test.sh

clean:
	rm -rf bin dist
