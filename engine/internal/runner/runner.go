// Package runner executes a plan and returns its run record. For each task it binds the parameters, derives
// a key from them and from the content that the task reads, and loads or computes the result.
package runner

import (
	"context"
	"errors"
	"sync"

	"github.com/rs/zerolog"

	"github.com/phenoloom/phenoloom/cache"
	"github.com/phenoloom/phenoloom/engine/executor"
	"github.com/phenoloom/phenoloom/engine/internal/artifact"
	"github.com/phenoloom/phenoloom/engine/internal/plan"
	"github.com/phenoloom/phenoloom/engine/internal/runrecord"
	"github.com/phenoloom/phenoloom/engine/internal/scheduler"
	"github.com/phenoloom/phenoloom/engine/internal/source"
	"github.com/phenoloom/phenoloom/schema"
	"github.com/phenoloom/phenoloom/stages/data"
)

// Options configure a run. None of them affects a result.
type Options struct {
	// Selected holds the steps that may be computed; the others are only looked up. It is nil for a dry run.
	Selected     map[*plan.Step]bool
	Jobs         int
	Memory       int64
	FailFast     bool
	AllowScripts bool
	Executor     executor.Executor
	// Observe is called, one call at a time, when a task starts computing and when it finishes. It may be nil.
	Observe func(Event)
	Logger  zerolog.Logger
}

// An Event reports that a task has started computing or has finished.
type Event struct {
	// Step is the name of the step, and Point the index of the task among the step's tasks.
	Step  string
	Point int
	// Started is false if the task has finished, with the given Status.
	Started bool
	Status  runrecord.Status
}

// A runner is one attempt at all tasks of a plan.
type runner struct {
	Options
	plan   *plan.Plan
	record *runrecord.Record
	// tasks and results are indexed by task id.
	tasks   []taskState
	results []plan.Result
	// computeCtx is the context of all computation. FailFast cancels it, and the remaining tasks are only looked up.
	computeCtx context.Context

	store    *artifact.Store
	budget   *scheduler.Budget
	resolver *source.Resolver
	schemas  plan.SchemaPool
	history  history
	// taskByName maps the name of each stage task that has started to its id, and memos a key to the loader of [memoize].
	taskByName, memos sync.Map
	events            *eventEmitter
}

type taskState struct {
	*runrecord.Task
	provenance
	observationDigest [32]byte
	choice            schema.Point // for a select, the chosen point of its input grid
}

// Run executes p, and passes the record to publish. A failed task is part of the record, not an error.
// If a task or publish finds a cached blob missing, Run starts again, which recomputes only that blob.
func Run(ctx context.Context, p *plan.Plan, store *cache.Store, options Options, publish func(*runrecord.Record, *artifact.Store) error) error {
	events := &eventEmitter{observe: options.Observe, finished: make([]bool, p.TaskCount())}
	var previous []taskState
	for missing := map[cache.Digest]bool{}; ; {
		r := &runner{
			Options: options, plan: p, results: make([]plan.Result, p.TaskCount()), events: events,
			store: &artifact.Store{Backend: store}, budget: scheduler.NewBudget(options.Jobs, options.Memory),
			resolver: &source.Resolver{Cache: store, AllowsQueries: options.AllowScripts, MaxQueryBytes: options.Memory},
		}
		r.initRecord()
		err := r.executeTasks(ctx)
		r.carryOverComputed(previous)
		if err == nil {
			err = r.completeRecord()
		}
		if err == nil {
			err = publish(r.record, r.store)
		}
		failure, ok := errors.AsType[*artifact.MissingBlobError](err)
		if !ok || missing[failure.Digest] {
			return err
		}
		options.Logger.Debug().Stringer("digest", failure.Digest).Msg("blob is missing or corrupt; restarting the run")
		missing[failure.Digest], previous = true, r.tasks
	}
}

func (r *runner) executeTasks(ctx context.Context) error {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	var stopComputing context.CancelFunc
	r.computeCtx, stopComputing = context.WithCancel(ctx)
	defer stopComputing()

	concurrency := r.Jobs
	if r.Executor != nil {
		concurrency += r.Executor.Capacity()
	}
	return scheduler.Run(ctx, r.plan, r.budget, concurrency, func(id int) ([]*data.Column, error) {
		saved, err := r.executeTask(ctx, id)
		if err != nil {
			abort(err)
			return nil, err
		}
		if r.FailFast && r.Selected[r.plan.StepOf(id)] && r.tasks[id].Err() != nil {
			stopComputing()
		}
		r.emitEvent(id, false)
		return saved, nil
	})
}

// carryOverComputed marks as computed the tasks that the previous attempt of this run computed.
func (r *runner) carryOverComputed(previous []taskState) {
	for id, earlier := range previous {
		if t := r.tasks[id]; earlier.Status == runrecord.Computed && (t.Status == runrecord.Cached || t.Status == runrecord.Pending) {
			t.Status = runrecord.Computed
		}
	}
}

// An eventEmitter serializes the calls of observe. A task finishes once, however many attempts a run takes.
type eventEmitter struct {
	mu       sync.Mutex
	observe  func(Event)
	finished []bool // by task id
}

func (r *runner) emitEvent(id int, started bool) {
	e := r.events
	if e.observe == nil || e.finished[id] {
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.finished[id] = !started
	step := r.plan.StepOf(id)
	e.observe(Event{Step: step.Name, Point: id - step.FirstTask, Started: started, Status: r.tasks[id].Status})
}
