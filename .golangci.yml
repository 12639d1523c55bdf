version: "2"

run:
  tests: true

linters:
  default: standard
  enable:
    - copyloopvar
    - depguard
    - errname
    - errorlint
    - gocognit
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - predeclared
    - revive
    - unconvert
    - unparam
    - usetesting
    - wastedassign
  settings:
    depguard: # the direction of imports in docs/architecture.md
      rules:
        outputs:
          files: ["**/engine/internal/archive/**", "**/engine/internal/export/**", "**/engine/internal/report/**", "**/engine/internal/lockbuilder/**", "**/engine/internal/disclosure/**", "**/engine/internal/runrecord/**", "**/engine/lock/**", "!$test"]
          deny:
            - {pkg: github.com/phenoloom/phenoloom/engine/internal/plan, desc: outputs read only the run record}
            - {pkg: github.com/phenoloom/phenoloom/engine/internal/runner, desc: outputs read only the run record}
        below-the-facade:
          files: ["${base-path}/engine/*/**", "!$test"]
          deny:
            - {pkg: github.com/phenoloom/phenoloom/engine$, desc: the engine's packages are below its facade}
            - {pkg: github.com/phenoloom/phenoloom/stages/all, desc: the engine's packages are below its facade}
        below-the-runner:
          files: ["**/engine/internal/plan/**", "**/engine/internal/compute/**", "**/engine/internal/selection/**", "**/engine/internal/source/**", "**/engine/internal/scheduler/**", "**/engine/internal/artifact/**", "**/engine/executor/**", "!$test"]
          deny:
            - {pkg: github.com/phenoloom/phenoloom/engine/internal/runner, desc: data flows from the plan to the outputs}
            - {pkg: github.com/phenoloom/phenoloom/engine/internal/runrecord, desc: data flows from the plan to the outputs}
            - {pkg: github.com/phenoloom/phenoloom/engine/internal/disclosure, desc: data flows from the plan to the outputs}
            - {pkg: github.com/phenoloom/phenoloom/engine/internal/report, desc: data flows from the plan to the outputs}
            - {pkg: github.com/phenoloom/phenoloom/engine/internal/export, desc: data flows from the plan to the outputs}
            - {pkg: github.com/phenoloom/phenoloom/engine/internal/lockbuilder, desc: data flows from the plan to the outputs}
            - {pkg: github.com/phenoloom/phenoloom/engine/internal/archive, desc: data flows from the plan to the outputs}
        below-the-engine:
          files: ["**/stages/**", "**/schema/**", "**/cache/**", "${base-path}/internal/**", "!$test"]
          deny:
            - {pkg: github.com/phenoloom/phenoloom/engine, desc: only the command uses the engine}
        stage-families:
          files: ["**/stages/internal/**", "!$test"]
          list-mode: lax
          allow: [github.com/phenoloom/phenoloom/stages/internal/analysis, github.com/phenoloom/phenoloom/stages/internal/geometry]
          deny:
            - {pkg: github.com/phenoloom/phenoloom/stages/internal/, desc: a family imports no other family}
    errcheck:
      exclude-functions:
        # It records the diagnostic, and returns it only so that a hint can be added.
        - (*github.com/phenoloom/phenoloom/engine/internal/plan.BoundTask).Reportf
        # Writing to a hash never fails.
        - (*github.com/cespare/xxhash/v2.Digest).Write
        - (*github.com/phenoloom/phenoloom/cache.Hasher).Write
    gocognit:
      min-complexity: 30
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling

formatters:
  enable:
    - gofmt
    - goimports

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
