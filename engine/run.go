package engine

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"runtime"
	"sync"

	"github.com/rs/zerolog"

	"github.com/phenoloom/phenoloom/cache"
	"github.com/phenoloom/phenoloom/engine/executor"
	"github.com/phenoloom/phenoloom/engine/internal/artifact"
	"github.com/phenoloom/phenoloom/engine/internal/disclosure"
	"github.com/phenoloom/phenoloom/engine/internal/plan"
	"github.com/phenoloom/phenoloom/engine/internal/runner"
	"github.com/phenoloom/phenoloom/engine/internal/runrecord"
	"github.com/phenoloom/phenoloom/engine/lock"
)

// Options configure a run. None of them affects a result.
type Options struct {
	// Steps limits computing to these steps and their dependencies. The others are only looked up.
	Steps []string
	// Out is the output directory. The default is results, in the study's directory.
	Out string
	// Cache is the cache directory. The default is [DefaultCacheDir].
	Cache string
	// Lock is the lock file that a complete run writes. The default is study.lock for study.yaml.
	Lock string
	// Parquet exports tables as Parquet instead of CSV.
	Parquet bool
	// Jobs is the number of cores for tasks and their loops. The default is all.
	Jobs int
	// Memory is the budget in bytes for concurrent tasks. The default is no limit.
	Memory int64
	// FailFast stops computing at the first failure, and only looks up the remaining tasks.
	// Otherwise every task that does not depend on a failure is computed.
	FailFast bool
	// AllowScripts allows steps to run code that is distributed with the study: scripts and SQL queries.
	AllowScripts bool
	// Executor computes the tasks that are not short. If it is nil, all are computed on this host.
	Executor executor.Executor
	// Observe is called, one call at a time, when a task starts computing and when it finishes. It may be nil.
	Observe func(Event)
	// Logger receives each task's key components and cache decision at debug level. The zero value discards them.
	Logger zerolog.Logger
}

// An Event reports that a task has started computing or has finished.
type Event = runner.Event

// DefaultCacheDir returns the cache directory of a study.
func DefaultCacheDir(study string) string { return filepath.Join(filepath.Dir(study), ".phenoloom") }

// Run computes the tasks that are not cached, and writes the output directory and, if the run is complete, the lock.
// A failed step is part of the result; an error means that the run was aborted. The caller closes the result.
func (p *Plan) Run(ctx context.Context, options Options) (*Result, error) {
	selected, err := p.selectSteps(options)
	if err != nil {
		return nil, err
	}
	return p.execute(ctx, options, selected, func(r *Result) error {
		if err := r.loadFindings(); err != nil {
			return err
		}
		if err := r.writeOutputs(ctx); err != nil {
			return err
		}
		return r.writeLock()
	})
}

// DryRun determines which tasks are cached, which will run and why, and which may run. It computes and writes nothing.
// The caller closes the result.
func (p *Plan) DryRun(ctx context.Context, options Options) (*Result, error) {
	return p.execute(ctx, options, nil, func(*Result) error { return nil })
}

// execute computes the selected steps and calls publish, which is retried together with the run if a cached blob is corrupt.
func (p *Plan) execute(ctx context.Context, options Options, selected map[*plan.Step]bool, publish func(*Result) error) (result *Result, err error) {
	study := p.compiled.Study.Path
	options.Out = cmp.Or(options.Out, filepath.Join(filepath.Dir(study), "results"))
	options.Lock, options.Jobs = cmp.Or(options.Lock, lock.DefaultPath(study)), cmp.Or(options.Jobs, runtime.GOMAXPROCS(0))
	store, err := cache.Open(cmp.Or(options.Cache, DefaultCacheDir(study)))
	if err != nil {
		return nil, err
	}
	store.SetLogger(options.Logger)
	err = runner.Run(ctx, p.compiled, store, runner.Options{
		Selected: selected, Jobs: options.Jobs, Memory: options.Memory, FailFast: options.FailFast,
		AllowScripts: options.AllowScripts, Executor: options.Executor, Observe: options.Observe, Logger: options.Logger,
	}, func(record *runrecord.Record, artifacts *artifact.Store) error {
		result = &Result{
			Name: record.Name, Steps: record.Steps, Out: options.Out,
			compiled: p.compiled, options: options, record: record, cache: store, store: artifacts,
			digest:      sync.OnceValue(record.Digest),
			publication: sync.OnceValues(func() (*disclosure.Publication, error) { return disclosure.NewPublication(record, artifacts) }),
		}
		return publish(result)
	})
	if err != nil {
		return nil, errors.Join(err, store.Close())
	}
	return result, nil
}
