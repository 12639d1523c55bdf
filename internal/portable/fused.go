package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/tools/go/packages"
)

var (
	// A line of the compiler's listing reads "0x0004 00004 (FILE:LINE)	FMADDD	F1, …".
	listingFMAPattern = regexp.MustCompile(`^\t0x\w+ \d+ \((.+):(\d+)\)\tFN?M(ADD|SUB)[DS]\t`)

	assemblyFMAPattern = regexp.MustCompile(`^\s*V?FN?M(ADD|SUB|LA|LS)`)
)

// findCompilerFMAs reads the listing for arm64, where the compiler fuses every
// pattern that it fuses on amd64, and more.
func findCompilerFMAs(dir string, pkgs []*packages.Package) ([]finding, error) {
	build := exec.Command("go", "build", "-gcflags=-S", "-o", os.DevNull)
	for _, p := range pkgs {
		build.Args = append(build.Args, p.PkgPath)
	}
	build.Dir, build.Env = dir, buildEnvironment("arm64")
	listing, err := build.CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("GOARCH=arm64 go build: %w", err)
	}
	if !bytes.Contains(listing, []byte(")\tTEXT\t")) {
		return nil, errors.New("the compiler's assembly listing contains no function")
	}
	var findings []finding
	for text := range bytes.Lines(listing) {
		if !bytes.Contains(text, []byte(")\tF")) {
			continue // much faster than the regular expression on a million lines
		}
		if match := listingFMAPattern.FindSubmatch(text); match != nil {
			line, err := strconv.Atoi(string(match[2]))
			if err != nil {
				return nil, err
			}
			findings = append(findings, finding{
				filepath.FromSlash(string(match[1])), line,
				"a product is fused into a sum on arm64; wrap it in float64(…) or float32(…)",
			})
		}
	}
	return findings, nil
}

// findAssemblyFMAs finds fused multiply-add instructions in a package's .s files.
func findAssemblyFMAs(p *packages.Package) ([]finding, error) {
	var findings []finding
	for _, file := range p.OtherFiles {
		source, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		for i, text := range strings.Split(string(source), "\n") {
			if assemblyFMAPattern.MatchString(text) {
				findings = append(findings, finding{file, i + 1, "a fused multiply-add; multiply and add separately"})
			}
		}
	}
	return findings, nil
}
