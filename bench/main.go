// Bench times Phenoloom and peer implementations, in one run on one machine.
//
//	go run ./bench [flags] [ROW...]
//
// Phenoloom's time covers an entire phenoloom run with a cold cache, from reading
// the CSV to writing the results. A peer's time covers only its library call.
//
// The peers are installed from conda-forge with micromamba, which must be on
// the PATH, unless --r-env and --python-env name environments that have them.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
)

type options struct {
	seed      uint64
	runs      int
	workDir   string
	rEnv      string
	pythonEnv string
	noPeers   bool
}

func main() {
	log.SetFlags(0)
	var o options
	flag.Uint64Var(&o.seed, "seed", 1, "seed of the inputs")
	flag.IntVar(&o.runs, "runs", 5, "number of runs for the median; slow cases get fewer")
	flag.StringVar(&o.workDir, "work", "", "`directory` for inputs and installed peers (default: in the user's cache directory)")
	flag.StringVar(&o.rEnv, "r-env", "", "`prefix` of an environment with the R peers (default: install one)")
	flag.StringVar(&o.pythonEnv, "python-env", "", "`prefix` of an environment with the Python peers (default: install one)")
	flag.BoolVar(&o.noPeers, "no-peers", false, "time Phenoloom alone")
	flag.Usage = func() {
		log.Printf("usage: go run ./bench [flags] [ROW...]\n\nRows: %s\n\nFlags:", formatCaseNames())
		flag.PrintDefaults()
	}
	flag.Parse()
	if err := runBenchmarks(o, flag.Args()); err != nil {
		log.Fatal("bench: ", err)
	}
}

func runBenchmarks(o options, names []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	selected, err := selectCases(names)
	if err != nil {
		return err
	}
	if o.runs < 1 {
		return fmt.Errorf("--runs must be at least 1, got %d", o.runs)
	}
	if o.workDir, err = createWorkDir(o.workDir); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(o.workDir, "run-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	b := &bench{options: o, tempDir: scratch, peers: map[peerJob]peerResult{}}
	if err := b.setUp(ctx); err != nil {
		return err
	}

	// Continue after a failed case, so that the other results are still printed.
	var results []result
	var failures []error
	for _, r := range selected {
		log.Printf("%s…", r.name)
		res, err := b.measureCase(ctx, r)
		if err == nil {
			results = append(results, res)
			continue
		}
		failures = append(failures, fmt.Errorf("%s: %w", r.name, err))
		if ctx.Err() != nil {
			break
		}
	}
	fmt.Printf("%s/%s, %d cores, %s, seed %d, median of %d\n\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version(), o.seed, o.runs)
	fmt.Print(formatTable(results))
	return errors.Join(failures...)
}

// createWorkDir creates dir, or the default if dir is empty, and returns its absolute path.
func createWorkDir(dir string) (string, error) {
	if dir == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return "", err
		}
		dir = filepath.Join(cache, "phenoloom-bench")
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	return filepath.Abs(dir)
}
