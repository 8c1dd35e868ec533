SOURCES := go.mod go.sum $(shell find cmd internal -type f ! -name '*_test.go' ! -path '*/testdata/*')
PROGRAMS := $(patsubst cmd/%,bin/%,$(wildcard cmd/*))
SCRIPTS := homework4.sh .ci/run $(wildcard scripts/*.sh tools/*.sh docs/*/*.sh examples/*/*.sh examples/*/*/*.sh examples/*/faulty/*/*.sh completions/*.bash)
LINTER ?= go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
GO_TEST := go test -count=1 -parallel 6 -timeout 30m
PREFIX ?= /usr/local

.PHONY: build test race cover lint dist install uninstall pictures bench scale soak test-slurm clean

build: $(PROGRAMS)

# One run makes every program.
$(PROGRAMS): $(SOURCES)
	tools/build.sh

# go test says nothing of skipped tests, so they sign a list. The tests of failover
# run alone: beside those of the grader, a sound service misses its leases and checks.
# The rest are in an order that puts one that mostly waits beside one that computes.
test: build
	@export RIG_SKIPS="$$(mktemp)"; status=0; \
		$(GO_TEST) $(addprefix ./test/,lab ship browser cluster loopback compat stories) $$(go list ./... | grep -v /test/failover) || status=$$?; \
		$(GO_TEST) ./test/failover || status=$$?; \
		sort "$$RIG_SKIPS" | uniq -c; rm "$$RIG_SKIPS"; exit $$status

race:
	tools/instrumented.sh race

cover:
	tools/instrumented.sh cover

lint:
	go vet -tags scale ./...
	$(LINTER) run
	shellcheck --external-sources $(SCRIPTS)
	mandoc -Tlint -Wwarning man/*.1

dist:
	tools/dist.sh archives

install: build
	tools/dist.sh install '$(PREFIX)' '$(DESTDIR)'

uninstall:
	tools/dist.sh uninstall '$(PREFIX)' '$(DESTDIR)'

pictures: build
	tools/pictures.sh

bench: build
	tools/bench-elect.sh
	ALGORITHMS= tools/bench-elect.sh 4 31
	tools/bench-transfer.sh
	tools/bench-failover.sh
	tools/bench-lab.sh
	tools/bench-grade.sh
	go test -run '^$$' -bench . ./internal/study/sim

scale: build
	CI=true go test -count=1 -tags scale -parallel 1 -timeout 1h -v -run 'TestScale|TestSoak' -p 1 ./test/cluster ./test/lab

# Failover under 500 random faults, in a million simulated schedules, and idle for an hour.
soak: build
	CI=true go test -count=1 -tags scale -timeout 2h -v -run TestRandomFaults ./test/failover
	go test -count=1 -timeout 4h -v -run TestRandomSchedules ./internal/failover/node -schedules 1000000
	CI=true go test -count=1 -tags scale -timeout 2h -v -run TestIdle ./test/failover

# This one needs root.
test-slurm: build
	tools/slurm-test.sh

clean:
	rm -rf bin dist cover.out
