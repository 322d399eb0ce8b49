VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
PREFIX ?= /usr/local
PACKAGES ?= ./...
ARCHES ?= amd64 arm64

# Only the race detector needs cgo. Each further set of flags would compile the Feishu SDK once more.
export CGO_ENABLED := 0
export GOFLAGS := $(shell go env GOFLAGS 2>/dev/null) -trimpath
BUILD = go build -ldflags '-s -w -X main.version=$(VERSION)'
PLAYGROUND = go build -o bin/playground ./test/cmd/playground && exec bin/playground -gatewayd bin/gatewayd

.PHONY: build run playground test test-vm lint simulate stress bench growth bench-knowledge soak install package cross clean

build:
	$(BUILD) -o bin/gatewayd ./cmd/gatewayd

run: build
ifneq ($(wildcard .env gatewayd.yaml),)
	exec bin/gatewayd serve
else
	@echo 'There is no .env or gatewayd.yaml here, so this starts the playground and no real bot.'
	@$(PLAYGROUND)
endif

playground: build
	@$(PLAYGROUND)

# SQLite's translated C keeps its data outside Go's heap, where the race detector sees nothing.
# Instrumenting it would only make the tests that use the store three times slower.
TRANSLATED_C = modernc.org/sqlite/lib modernc.org/libc... modernc.org/memory
RACE = -race $(foreach package,$(TRANSLATED_C),-gcflags '$(package)=-race=false -d=checkptr=0')

# The packages that take longest start first, so that the others run beside them.
LONGEST = $(if $(filter ./...,$(PACKAGES)),./test/simulation ./test/scenarios ./test/console ./internal/gateway)

# Many tests mostly wait, so one more package runs than there are cores.
AT_ONCE = $(shell expr $$(getconf _NPROCESSORS_ONLN) + 1)

# The daemon is linked once here, for all the packages that run it. Vet is left to `make lint`.
# Without GORACE, the race detector would sleep for a second at the end of each package.
test:
	@go build -o bin/report ./test/cmd/report
	@go build -ldflags '-s -w' -o bin/test/gatewayd ./cmd/gatewayd
	CGO_ENABLED=1 GORACE="atexit_sleep_ms=0 $$GORACE" GATEWAYD="$${GATEWAYD:-$(CURDIR)/bin/test/gatewayd}" \
		bin/report $(RACE) -vet=off -p $(AT_ONCE) -timeout 45m $(LONGEST) $(PACKAGES) $(TESTFLAGS)

# The .deb under a live systemd, in a virtual machine. It needs root, debootstrap, mke2fs and qemu.
test-vm:
	go test -tags vm -count 1 -timeout 1h -v ./test/vm -run '^TestVM$$' $(TESTFLAGS)

# The linter's cache holds paths, so a cache shared with another checkout can report that one's files.
lint: test/node_modules
	GOLANGCI_LINT_CACHE=$(CURDIR)/bin/lint-cache golangci-lint run $(PACKAGES)
	test/node_modules/.bin/tsc --project internal/server/console
	test/node_modules/.bin/tsc --project test/console

test/node_modules: test/package-lock.json
	npm ci --prefix test --ignore-scripts --no-audit --no-fund --loglevel error
	@touch $@

# Any number of seeds, or fresh ones for a while: make simulate FOR=30m
SEED ?= $(shell date +%s)000000
SEEDS ?= 10000
simulate:
	cd test/simulation && GOGC=400 go test -timeout 0 -run '^TestSeeds$$' -seed $(SEED) -seeds $(SEEDS) -for $(or $(FOR),0)

# Heavy and unlucky use of the binary. Several of these scenarios take a gigabyte.
stress: build
	GATEWAYD=$(CURDIR)/bin/gatewayd go test -tags stress -count 1 -timeout 1h -v ./test/scenarios -run '^TestStress' -parallel 2 $(TESTFLAGS)

bench: build
	go run ./test/cmd/bench -gatewayd bin/gatewayd $(BENCHFLAGS) > bin/bench.json

growth:
	go test ./test/growth -bench 'Conversations$$|Entries|Flood' -benchtime 5s -timeout 0
	go test ./test/growth -bench 'Calls|Rounds|InView|Message|Pieces|Note|Budget' -benchtime 10x -timeout 0

bench-knowledge:
	go test ./test/growth -v -bench KnowledgeSearch -benchtime 200x -timeout 0
	go test ./test/growth -bench KnowledgeIndexing -benchtime 3x -timeout 0

soak: build
	go run ./test/cmd/soak -gatewayd bin/gatewayd -for $(or $(FOR),20m)

install: build
	deploy/package/stage bin/gatewayd '$(PREFIX)' '$(DESTDIR)'

package: $(ARCHES:%=package-%)
package-%:
	GOOS=linux GOARCH=$* $(BUILD) -o bin/linux-$*/gatewayd ./cmd/gatewayd
	deploy/package/pack bin/linux-$*/gatewayd $* '$(VERSION)' dist

# The other systems need only compile, which is quicker without optimising.
cross: cross-darwin cross-windows
cross-%:
	GOOS=$* go build -gcflags 'all=-N -l -dwarf=false' -ldflags '-s -w' -o /dev/null ./cmd/gatewayd

clean:
	rm -rf bin dist
