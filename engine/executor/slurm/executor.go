package slurm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/phenoloom/phenoloom/cache"
	"github.com/phenoloom/phenoloom/engine/executor"
)

// An Executor is an [executor.Executor] on a Slurm cluster.
type Executor struct {
	profile    Profile
	runCommand commandRunner
	shared     *sharedDirectory
	notify     func(message string)

	// inherited is the immutable set of tasks that earlier drivers submitted or received.
	inherited map[cache.Key]bool

	mu        sync.Mutex
	stepCosts map[string]*stepCost

	requests chan *request
	stop     context.CancelFunc
	stopped  chan struct{}
	driver   *driver
}

// A stepCost is the total duration of a step's local attempts, and the number that completed.
type stepCost struct {
	elapsed        time.Duration
	completedCount int
}

// Open checks that Slurm responds, and resumes the jobs and results that an earlier run left in the
// shared directory. It calls notify with a message for each submission and each failure.
func Open(ctx context.Context, profile Profile, notify func(message string)) (*Executor, error) {
	return openWithRunner(ctx, execCommand, profile, notify)
}

func openWithRunner(ctx context.Context, command commandRunner, profile Profile, notify func(message string)) (*Executor, error) {
	if err := profile.Validate(); err != nil {
		return nil, err
	}
	command = command.forCluster(profile.findClusterOption())
	config, err := command(ctx, "", "scontrol", "show", "config")
	if err != nil {
		return nil, err
	}
	f, err := openSharedDirectory(ctx, &profile)
	if err != nil {
		return nil, err
	}
	e := &Executor{
		profile: profile, runCommand: command, shared: f, notify: notify, stepCosts: map[string]*stepCost{},
		requests: make(chan *request), stopped: make(chan struct{}),
	}
	e.driver = &driver{Executor: e, maxArraySize: parseMaxArraySize(config), queueCapacity: profile.MaxJobs, pending: map[element]*pendingElement{}, reportedWaits: map[[2]string]bool{}}
	if e.inherited, err = e.driver.adoptArrays(); err != nil {
		return nil, errors.Join(err, f.lock.Close())
	}
	ctx, e.stop = context.WithCancel(ctx)
	go func() {
		defer close(e.stopped)
		e.driver.run(ctx)
	}()
	return e, nil
}

// SharedStore implements [executor.Executor].
func (e *Executor) SharedStore() *cache.DirectoryStore { return e.shared.DirectoryStore }

// Capacity implements [executor.Executor]. A waiting task uses a few kilobytes.
func (*Executor) Capacity() int { return 10_000 }

// LocalDeadline implements [executor.Executor]. Each step runs locally for LocalSeconds, which also measures its task duration.
func (e *Executor) LocalDeadline(ctx context.Context, step string, key cache.Key) (context.Context, func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.stepCosts[step] == nil {
		e.stepCosts[step] = new(stepCost)
	}
	cost := e.stepCosts[step]
	remaining := secondsToDuration(e.profile.LocalSeconds) - cost.elapsed
	if remaining <= 0 || e.inherited[key] {
		return nil, nil
	}
	start := time.Now()
	attemptCtx, cancel := context.WithTimeout(ctx, remaining)
	return attemptCtx, func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		if cost.elapsed += time.Since(start); attemptCtx.Err() == nil {
			cost.completedCount++
		}
		cancel()
	}
}

// estimateTasksPerElement returns the number of tasks of step that amortizes the start-up cost of an element.
func (e *Executor) estimateTasksPerElement(step string) int {
	const targetDuration = 30 * time.Second
	e.mu.Lock()
	defer e.mu.Unlock()
	switch cost := e.stepCosts[step]; {
	case e.profile.TasksPerElement > 0:
		return e.profile.TasksPerElement
	case cost == nil || cost.completedCount == 0:
		return 1
	default:
		return 1 + int(targetDuration*time.Duration(cost.completedCount)/max(cost.elapsed, 1))
	}
}

// Dispatch implements [executor.Executor].
func (e *Executor) Dispatch(ctx context.Context, t executor.TaskRef) error {
	r := &request{TaskRef: t, done: make(chan error, 1)}
	select {
	case e.requests <- r:
	case <-ctx.Done():
		return ctx.Err()
	}
	select {
	case err := <-r.done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Close cancels the jobs that are still queued. If complete is set, meaning that the results are in the
// cache, it also empties the shared directory; otherwise the next run reuses its content.
func (e *Executor) Close(complete bool) error {
	e.stop()
	<-e.stopped
	err := e.driver.cancelAll()
	if complete && err == nil {
		// A finished worker may still have its log open, in which case a file server cannot delete it.
		if os.RemoveAll(e.shared.workPath) != nil {
			err = fmt.Errorf("some files are still in use in %s; it can be deleted later", e.shared.workPath)
		}
	}
	return errors.Join(err, e.shared.lock.Close())
}
