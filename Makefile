# Everything but the race tests is built the same way, so that Go's build cache is shared.
export CGO_ENABLED := 0

# With no VERSION, a program reports the version that Go recorded from git.
VERSION ?=
LDFLAGS := $(if $(VERSION),-X ballast.sh/ballast/operator/internal/version.version=$(VERSION))

SIMULATION := ./operator/internal/controller/simulation
PAGE := operator/ctl/internal/history/page/web

# tool prints a program's path, and installs it into bin/tools first if it must.
tool = $$(go run ./test/cmd/tools $(1))

.PHONY: help build test test-page test-node lint compat generate tools demo dev bench corpus soak fuzz image dist release clean

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-9s %s\n", $$1, $$2 }' Makefile

build: ## Build addon-operator, addonctl and addon-trust into bin/
	go build -ldflags '$(LDFLAGS)' -o bin/ ./cmd/...

demo: ## Play the CoreDNS incident on a local cluster, with the old operator and then with Ballast, and two bad upgrades
	@echo "Building; the first run takes a few minutes."
	@go run ./test/cmd/demo

# Ctrl-C is how this ends, and go run would call that a failure.
dev: build ## Run a local cluster and the operator until Ctrl-C; ARGS go to the operator
	@go build -o bin/test/dev ./test/cmd/dev
	@exec bin/test/dev $(ARGS)

# The end-to-end tests build programs that Go's test cache knows nothing of, hence -count=1.
# They take longest, so they go first, and the other packages run beside them.
GO_TEST := go test -count=1 -vet=off -timeout 40m
TEST_TOOLS := etcd kube-apiserver helm coredns registry cosign

# Without this, each program with the race detector sleeps for a second before it exits.
RACE_TEST := $(if $(RACE),CGO_ENABLED=1 GORACE=atexit_sleep_ms=0 $(GO_TEST) -race,$(GO_TEST))

# These packages do their work in one goroutine, so the race detector would only make them up to ten times slower.
SEQUENTIAL := /(simulation|core/plan|core/rollout|trustcmd|addon-trust|test/trust|test/cmd/[a-z]+)$$

# These tests need Chromium or promtool, which only a system's own packages have.
PAGE_TESTS := ThePage|AlertsFire

# The sandbox is tested both ways, since a parent watches its child's memory only without the race detector.
test: ## Run the tests that need nothing installed by hand; RACE=1 adds the race detector, and ARGS go to go test
	@go run ./test/cmd/tools $(TEST_TOOLS) >/dev/null
	$(GO_TEST) $$(go list ./... | grep -E '$(SEQUENTIAL)') $(if $(RACE),./addons/internal/sandbox) $(ARGS)
	$(RACE_TEST) ./test/e2e $$(go list ./... | grep -vE '$(SEQUENTIAL)|/test/e2e$$') -skip '^Test(Soak)?($(PAGE_TESTS))' $(ARGS)

test-page: ## Run the tests of the history page and of the alerts, which need Chromium and promtool
	@go run ./test/cmd/tools $(TEST_TOOLS) promtool chromium >/dev/null
	$(RACE_TEST) ./test/e2e -run '^Test(Soak)?($(PAGE_TESTS))' $(ARGS)

# Everything is downloaded first, since the tests' network namespace has no way out.
test-node: ## Run the tests on real nodes, as root; ARGS=-short runs only the first
	@go run ./test/cmd/realnode $(filter -short,$(ARGS))
	go test -tags realnode -exec 'unshare --net' -count=1 -v -timeout 3h ./test/e2e -run RealNode $(ARGS)

# A test that fails prints its seed.
soak: ## Run the simulation, the property tests and the fault tests at their full counts, with new seeds
	go test -count=1 -v -timeout 3h $(SIMULATION) -seed=0 -seeds=10000 -node-seeds=500 -good-upgrades=200
	go test -count=1 -timeout 3h $$(go list -f '{{range .TestImports}}{{if eq . "pgregory.net/rapid"}}{{$$.ImportPath}}{{end}}{{end}}' ./...) \
		-rapid.seed=0 -rapid.checks=1000 -rapid.nofailfile
	BALLAST_SOAK=1 go test -count=1 -v -timeout 3h ./test/e2e -run Soak $(ARGS)

# Go fuzzes one target at a time, and by default would spend most of that time on shrinking inputs.
# It saves a find under testdata/fuzz, where make test runs it from then on.
FUZZTIME ?= 2m
fuzz: ## Run each fuzz target for FUZZTIME; ARGS go to go test
	@git grep --untracked -oE '^func Fuzz[A-Za-z0-9]+' -- '*_test.go' | while IFS=': ' read -r file _ target; do \
		echo "$$target"; \
		go test "./$$(dirname "$$file")" -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 50x $(ARGS) || exit 1; \
	done

bench: ## Measure speed, requests and memory; see make bench ARGS=-help
	@go run ./test/cmd/bench $(ARGS)

corpus: ## Compare with Helm, install, upgrade and roll back each chart in the folder CHARTS
	@test -n '$(CHARTS)' || { echo "Name a folder of charts: make corpus CHARTS=DIR" >&2; exit 2; }
	@go run ./test/cmd/corpus -charts '$(CHARTS)' $(ARGS)

# TypeScript's compiler only checks the scripts, which ship as they are.
# golangci-lint's cache holds absolute paths. If two checkouts shared one, each would get findings that the other's nolint comments excuse.
lint: ## Check the workflows and the types of the page's scripts, and run go vet and golangci-lint
	"$(call tool,actionlint)"
	"$(call tool,tsc)" --project $(PAGE)
	go vet -tags realnode ./...
	GOLANGCI_LINT_CACHE='$(CURDIR)/bin/cache/golangci-lint' "$(call tool,golangci-lint)" run ./...

compat: ## Compare the CRDs and the documented Go API with the last release
	@go run ./test/cmd/compat

generate: ## Regenerate the CRD, the deep-copy code and the reference pages
	"$(call tool,controller-gen)" object crd paths=./addons/api/... output:crd:dir=charts/ballast/crds
	go generate ./...

tools: ## Find or install every program that the other targets use, and print where it is
	@go run ./test/cmd/tools

DIST ?= dist

image: ## Build the operator's image as dist/ballast-image.tar, or push it to IMAGE
	go run ./test/cmd/image -push '$(IMAGE)' -platforms '$(PLATFORMS)' -version '$(VERSION)' -output '$(DIST)'

dist: ## Build addonctl for Linux, macOS and Windows into dist/, with checksums
	go run ./test/cmd/dist -platforms '$(PLATFORMS)' -version '$(VERSION)' -output '$(DIST)' -image '$(PUSHED_IMAGE)'

CHART_REPOSITORY ?= $(IMAGE)/charts
comma := ,

# The image goes first, since everything else holds its digest. Helm tells the chart's digest only in its messages.
# Without a --key in COSIGN_FLAGS, cosign signs as the workflow's identity, and records that in Sigstore's public log.
release: ## Push and sign the image and the chart of VERSION under IMAGE, and put the release's files in dist/
	@echo '$(VERSION)' | grep -qE '^v[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?$$' || { echo "Give a VERSION such as v1.2.3 or v1.2.3-rc.1" >&2; exit 2; }
	@echo '$(IMAGE)' | grep -qE '/[^/:@]+$$' || { echo "Give an IMAGE with no tag, such as registry.example.com/ballast" >&2; exit 2; }
	@go run ./test/cmd/tools helm cosign >/dev/null
	$(MAKE) image PLATFORMS='$(filter linux/%,$(subst $(comma), ,$(PLATFORMS)))'
	$(MAKE) dist PUSHED_IMAGE="$$(cat '$(DIST)/image.txt')"
	pushed=$$("$(call tool,helm)" push $(HELM_FLAGS) '$(DIST)/ballast-$(VERSION:v%=%).tgz' 'oci://$(CHART_REPOSITORY)' 2>&1) \
		|| { echo "$$pushed" >&2; exit 1; }; \
	"$(call tool,cosign)" sign --yes $(COSIGN_FLAGS) "$(CHART_REPOSITORY)/ballast@$$(echo "$$pushed" | sed -n 's/^Digest: //p')"
	"$(call tool,cosign)" sign --yes $(COSIGN_FLAGS) "$$(cat '$(DIST)/image.txt')"
	"$(call tool,cosign)" sign-blob --yes $(COSIGN_FLAGS) --bundle '$(DIST)/SHA256SUMS.sigstore.json' '$(DIST)/SHA256SUMS'

clean: ## Remove what was built and installed
	rm -rf bin dist
