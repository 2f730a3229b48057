version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - exhaustive
    - gochecknoinits
    - gocognit
    - gocritic
    - gosec
    - misspell
    - modernize
    - nilerr
    - nilnil
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - usestdlibvars
  settings:
    errcheck:
      # Closing what was only read, and printing to a terminal, have no error worth handling.
      exclude-functions:
        - (io.Closer).Close
        - (io.ReadCloser).Close
        - (*os.File).Close
        - (*database/sql.Rows).Close
        - (*database/sql.DB).Close
        - (net.Listener).Close
        - (net.Conn).Close
        - (*github.com/countersign/countersign/internal/db.DB).Close
        - os.RemoveAll # of a temporary folder
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    exhaustive:
      default-signifies-exhaustive: true
      # Token kinds are bytes, of which a switch names the few that matter.
      ignore-types: 'jsontext\.Kind$'
    gocognit:
      min-complexity: 30
    gosec:
      excludes:
        - G101 # it takes any name with "pass" in it for a password
        - G104 # errcheck does this
        - G125 # the one joined path is made of constants
        - G407 # it takes the missing nonce of NewGCMWithRandomNonce for a fixed one
        - G602 # it does not follow a test of the length
        - G710 # redirects lead to the public address, or to a page that an administrator named
        - G304 # reading the files that an operator names is the job
        - G705 # replies are JSON with nosniff; the one page escapes its one value
        - G703 # the same, by taint analysis
        - G704 # so is calling the addresses that an administrator names; see internal/system/outbound
    misspell:
      locale: UK
      mode: restricted
      ignore-rules: [catalog, dialog, program, programs]
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      # Imports point down: door, bundle and usage, assistant, gate, system, identity, audit, db.
      rules:
        nothing-below-the-root-opens-a-door:
          files: ["**/internal/**", "!**/internal/door/**", "**/adapter/**", "**/web/*.go"]
          deny:
            - pkg: github.com/countersign/countersign/internal/door
        below-bundle-and-usage:
          files: ["**/internal/{assistant,gate,system,identity,audit,db,search,secret,exact,fault,telemetry}/**"]
          deny:
            - pkg: github.com/countersign/countersign/internal/bundle
            - pkg: github.com/countersign/countersign/internal/usage
            - pkg: github.com/countersign/countersign/internal/backup
            - pkg: github.com/countersign/countersign/internal/erasure
            - pkg: github.com/countersign/countersign/internal/roster
            - pkg: github.com/countersign/countersign/internal/notify
        below-assistant:
          files: ["**/internal/{app,gate,system,identity,audit,db,search,secret,exact,fault,telemetry}/**"]
          deny:
            - pkg: github.com/countersign/countersign/internal/assistant
        below-apps:
          files: ["**/internal/{gate,system,identity,audit,db,search,secret,exact,fault,telemetry}/**"]
          deny:
            - pkg: github.com/countersign/countersign/internal/app
        below-gate:
          # The tests of the importer and of sign-in follow their effects through the gate.
          files: ["**/internal/{system,identity,audit,db,search,secret,exact,fault,telemetry}/**", "!**/openapi/*_test.go", "!**/sso/*_test.go"]
          deny:
            - pkg: github.com/countersign/countersign/internal/gate
        parts-of-the-gate:
          files: ["**/internal/gate/{catalog,policy,proposal,sieve}/**", "!$test"]
          deny:
            - pkg: github.com/countersign/countersign/internal/gate$
        below-system:
          files: ["**/internal/{identity,audit,db,search,secret,exact,fault,telemetry}/**"]
          deny:
            - pkg: github.com/countersign/countersign/internal/system
        below-identity:
          files: ["**/internal/{audit,db,search,secret,exact,fault,telemetry}/**"]
          deny:
            - pkg: github.com/countersign/countersign/internal/identity
        below-audit:
          files: ["**/internal/{db,search,secret,exact,fault,telemetry}/**"]
          deny:
            - pkg: github.com/countersign/countersign/internal/audit
        only-the-root-hands-out-adapters:
          files: ["**/internal/{door,assistant,gate}/**", "!$test", "!**/gatetest/**"]
          deny:
            - pkg: github.com/countersign/countersign/internal/system/rest
              desc: reach a business system through the gate
            - pkg: github.com/countersign/countersign/internal/system/mcp
              desc: reach a business system through the gate
            - pkg: github.com/countersign/countersign/internal/system/kingdee
              desc: reach a business system through the gate
            - pkg: github.com/countersign/countersign/internal/system/ruoyi
              desc: reach a business system through the gate
            - pkg: github.com/countersign/countersign/internal/system/searxng
              desc: reach a business system through the gate
        the-kit-is-copied-into-apps:
          files: ["**/appkit/**", "!$test"]
          list-mode: strict
          allow: [$gostd, github.com/countersign/countersign/appkit]
        public-packages-stand-alone:
          files: ["**/adapter/**", "**/examples/**"]
          deny:
            - pkg: github.com/countersign/countersign/internal
  exclusions:
    paths: [web/node_modules]
    rules:
      # Tests hold made-up passwords, and run the programs that they test.
      - path: '_test\.go$|test/'
        linters: [gosec]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/countersign/countersign]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
