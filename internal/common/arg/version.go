package arg

import "runtime/debug"

// Version is what --version prints. Release builds set it with the linker. Any
// other build has the version that the go command took from the checkout's tag
// or commit, or "devel" if there was none.
var Version string

func init() {
	if Version != "" {
		return
	}
	Version = "devel"
	build, ok := debug.ReadBuildInfo()
	if ok && build.Main.Version != "" && build.Main.Version != "(devel)" {
		Version = build.Main.Version
	}
}
