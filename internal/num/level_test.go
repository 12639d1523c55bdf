package num

import (
	"runtime"

	"github.com/phenoloom/phenoloom/internal/num/kernel"
)

// forEachLevel runs a test or a benchmark once with each instruction set that the
// processor supports. It must not be called from a parallel test.
func forEachLevel[T interface{ Run(string, func(T)) bool }](t T, run func(T)) {
	detected := kernel.ActiveLevel
	defer func() { kernel.ActiveLevel = detected }()
	names := []string{"go", "avx2", "avx512"}
	if runtime.GOARCH == "arm64" {
		names[1] = "neon"
	}
	for level, name := range names[:detected+1] {
		kernel.ActiveLevel = kernel.Level(level)
		t.Run(name, run)
	}
}
