version: "2"

run:
  build-tags: [realnode]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - forbidigo
    - gocognit
    - intrange
    - lll
    - misspell
    - nilnesserr
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
  settings:
    depguard:
      rules:
        store:
          files: ["${base-path}/store/**"]
          deny:
            - {pkg: k8s.io/client-go, desc: the log knows no Kubernetes client}
            - {pkg: ballast.sh/ballast/operator, desc: imports point from operator to store}
        addons:
          files: ["${base-path}/addons/**", "${base-path}/charts/**"]
          deny:
            - {pkg: ballast.sh/ballast/operator, desc: imports point from operator to addons}
        core:
          files: ["${base-path}/operator/internal/core/**", "!$test"]
          deny:
            - {pkg: context, desc: core does no I/O}
            - {pkg: os, desc: core does no I/O}
            - {pkg: k8s.io/client-go, desc: core does no I/O}
            - {pkg: k8s.io/utils/clock, desc: core is told the time}
            - {pkg: ballast.sh/ballast/operator/internal/kube, desc: core imports no other layer}
        belowRevision:
          files: ["${base-path}/operator/internal/{core,kube,process}/**"]
          deny:
            - {pkg: ballast.sh/ballast/operator/internal/revision, desc: only the controller and addonctl use revisions}
        belowController:
          files: ["${base-path}/operator/internal/{core,kube,process,revision}/**"]
          deny:
            - {pkg: ballast.sh/ballast/operator/internal/controller, desc: imports point from the controller to the other layers}
        besideProcess:
          files: ["${base-path}/operator/internal/{core,kube,revision,controller}/**"]
          deny:
            - {pkg: ballast.sh/ballast/operator/internal/process, desc: only the programs' wiring uses the process layer}
        besideLegacy:
          files: ["${base-path}/operator/internal/{core,kube,revision,controller,process}/**"]
          deny:
            - {pkg: ballast.sh/ballast/operator/internal/legacy, desc: only the programs' wiring uses the old operator's types}
        helm:
          files: ["${base-path}/cmd/**", "${base-path}/operator/**", "${base-path}/store/**"]
          deny:
            - {pkg: helm.sh/helm, desc: only addons imports Helm}
    forbidigo:
      forbid:
        - {pattern: '^time\.(Now|Since|Until|After|AfterFunc|Sleep)$', msg: decisions go by the one clock that the controller is given}
    gocognit:
      min-complexity: 30
    lll: {line-length: 150, tab-width: 4}
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-as-argument
          arguments: [{allowTypesBefore: "*testing.T,testing.TB"}]
        - name: error-naming
        - name: error-return
        - name: exported
          arguments: [disableStutteringCheck, disableChecksOnConstants]
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
        - name: var-declaration
    staticcheck:
      # ST1005: messages often begin with a Kubernetes kind, which is capitalised.
      checks: [all, -ST1000, -ST1003, -ST1005, -QF1008]
  exclusions:
    presets: [std-error-handling]
    rules:
      - path: _test\.go
        linters: [forbidigo, gocognit, lll]
      - path-except: ^operator/internal/(core|revision|controller)/
        linters: [forbidigo]
      # A marker for controller-gen cannot be wrapped.
      - source: ^// \+kubebuilder
        linters: [lll]
formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
