// Crosscheck type-checks the command and its dependencies for macOS and Windows.
// It compiles nothing, so it takes a small fraction of the time of a cross build.
package main

import (
	"log"
	"os"

	"golang.org/x/tools/go/packages"
)

func main() {
	log.SetFlags(0)
	for _, target := range []struct{ system, architecture string }{{"darwin", "arm64"}, {"windows", "amd64"}} {
		config := &packages.Config{
			Mode: packages.LoadAllSyntax,
			Env:  append(os.Environ(), "CGO_ENABLED=0", "GOOS="+target.system, "GOARCH="+target.architecture),
		}
		loaded, err := packages.Load(config, "github.com/phenoloom/phenoloom/cmd/phenoloom")
		if err != nil {
			log.Fatal(err)
		}
		if errorCount := packages.PrintErrors(loaded); errorCount > 0 {
			log.Fatalf("%s/%s: %d errors", target.system, target.architecture, errorCount)
		}
	}
}
