// Command portable checks that the module's floating-point results cannot depend
// on the processor. From the module's root, run
//
//	go run ./internal/portable [PACKAGE...]
//
// It fails, with file and line, on a product that the compiler fuses into a sum on
// arm64, on a fused multiply-add in assembly, and on any function of math,
// math/rand, math/cmplx or gonum that is not known to be exact. Tests, the bench
// directory and the drawing of figures are exempt. It does not follow calls into other modules.
package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

func main() {
	patterns := os.Args[1:]
	if len(patterns) == 0 {
		patterns = []string{"./..."}
	}
	findings, err := checkPackages(".", patterns)
	if err != nil {
		fmt.Fprintln(os.Stderr, "portable:", err)
		os.Exit(2)
	}
	for _, f := range findings {
		fmt.Println(f)
	}
	if len(findings) > 0 {
		os.Exit(1)
	}
}

// finding is one line of source whose result may depend on the processor.
type finding struct {
	file    string
	line    int
	message string
}

func (f finding) String() string { return fmt.Sprintf("%s:%d: %s", f.file, f.line, f.message) }

// checkPackages returns the findings in the packages that patterns name in dir, in order.
func checkPackages(dir string, patterns []string) ([]finding, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	amd64, err := loadPackages(dir, "amd64", patterns)
	if err != nil {
		return nil, err
	}
	arm64, err := loadPackages(dir, "arm64", patterns)
	if err != nil {
		return nil, err
	}
	findings, err := findCompilerFMAs(dir, arm64)
	if err != nil {
		return nil, err
	}
	for _, p := range slices.Concat(amd64, arm64) {
		fused, err := findAssemblyFMAs(p)
		if err != nil {
			return nil, err
		}
		findings = slices.Concat(findings, fused, findInexactFunctions(p))
	}
	for i, f := range findings {
		// Under -trimpath the compiler names a file by its module, and otherwise by its directory.
		path := strings.TrimPrefix(filepath.ToSlash(f.file), filepath.ToSlash(dir)+"/")
		findings[i].file = strings.TrimPrefix(path, arm64[0].Module.Path+"/")
	}
	slices.SortFunc(findings, func(a, b finding) int {
		return cmp.Or(cmp.Compare(a.file, b.file), cmp.Compare(a.line, b.line), cmp.Compare(a.message, b.message))
	})
	return slices.Compact(findings), nil
}

// loadPackages type-checks the packages to examine, with the files that arch compiles.
func loadPackages(dir, arch string, patterns []string) ([]*packages.Package, error) {
	config := &packages.Config{Mode: packages.LoadSyntax | packages.NeedModule, Dir: dir, Env: buildEnvironment(arch)}
	loaded, err := packages.Load(config, patterns...)
	if err != nil {
		return nil, err
	}
	for _, p := range loaded {
		if len(p.Errors) > 0 {
			return nil, fmt.Errorf("loading for %s: %w", arch, p.Errors[0])
		}
	}
	if loaded = slices.DeleteFunc(loaded, isExempt); len(loaded) == 0 {
		return nil, fmt.Errorf("no packages to check match %q", patterns)
	}
	return loaded, nil
}

func isExempt(p *packages.Package) bool {
	return len(p.GoFiles) == 0 || p.Module == nil || strings.HasPrefix(p.PkgPath+"/", p.Module.Path+"/bench/") ||
		strings.HasPrefix(p.PkgPath+"/", p.Module.Path+"/engine/internal/report/draw/")
}

func buildEnvironment(arch string) []string {
	return append(os.Environ(), "GOARCH="+arch, "CGO_ENABLED=0")
}
