version: "2"
run:
  build-tags: [scale]
  allow-parallel-runners: true
linters:
  default: standard
  enable: [exhaustive, gocritic, misspell, nolintlint, revive, unconvert, unparam]
  settings:
    exhaustive:
      default-signifies-exhaustive: true
    revive:
      enable-default-rules: true
      rules:
        - name: indent-error-flow
        - name: superfluous-else
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
