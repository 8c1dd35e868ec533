version: "2"
run:
  build-tags: [scale]
linters:
  default: standard
  enable: [exhaustive, gocritic, misspell, nolintlint, revive, unconvert, unparam]
  settings:
    exhaustive:
      default-signifies-exhaustive: true
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
