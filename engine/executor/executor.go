// Package executor is the interface between a run and the workers that compute its tasks on other hosts.
// The host that computes a task never affects its result.
package executor

import (
	"context"
	"errors"
	"fmt"

	"github.com/phenoloom/phenoloom/cache"
	"github.com/phenoloom/phenoloom/engine/internal/artifact"
	"github.com/phenoloom/phenoloom/engine/internal/compute"
	"github.com/phenoloom/phenoloom/engine/internal/scheduler"
	"github.com/phenoloom/phenoloom/stages"
)

// An Executor dispatches tasks to workers, which call [Worker.ExecuteTask].
type Executor interface {
	// SharedStore returns the directory through which task specifications, inputs and results are transferred.
	SharedStore() *cache.DirectoryStore
	// Capacity returns the maximum number of tasks that may be dispatched at one time.
	Capacity() int
	// LocalDeadline returns a context that limits a local attempt at a task, because a short task finishes sooner
	// than it is dispatched. If the context is nil there is no attempt; otherwise the caller calls done after it.
	LocalDeadline(ctx context.Context, step string, key cache.Key) (attempt context.Context, done func())
	// Dispatch returns when the shared store has an entry under the task's key, or with an error if it never will.
	Dispatch(ctx context.Context, task TaskRef) error
}

// A TaskRef identifies a dispatched task.
type TaskRef struct {
	Key cache.Key
	// Spec is the digest of the task's specification in the shared store, which is all that a worker reads.
	Spec cache.Digest
	Step string
}

// A Worker computes dispatched tasks. It never opens a cache or a study.
type Worker struct {
	Stages []*stages.Definition
	// Jobs is the number of cores, and Memory the budget in bytes. If Memory is 0 there is no limit.
	Jobs   int
	Memory int64
}

// ExecuteTask computes a task, and stores its entry in the shared store under its key.
func (w Worker) ExecuteTask(ctx context.Context, shared *cache.DirectoryStore, ref TaskRef) (err error) {
	defer func() {
		if recovered := recover(); recovered != nil {
			err = compute.NewPanicError(recovered)
		}
	}()
	budget, store := scheduler.NewBudget(w.Jobs, w.Memory), &artifact.Store{Backend: shared}
	if err := budget.Cores.Acquire(ctx); err != nil {
		return err
	}
	_, _, err = store.LoadOrCompute(ref.Key, budget.ReleaseCoreWhile, func() (*artifact.Entry, error) {
		session := store.NewSession(budget.Cores.Workers(ctx))
		task, err := compute.ReadSpec(session, ref.Spec, w.Stages)
		if err != nil {
			return nil, err
		}
		return task.Run(ctx, budget, session)
	})
	if errors.As(err, new(*scheduler.MemoryError)) {
		return fmt.Errorf("%w (on a cluster, --job-memory)", err)
	}
	return err
}
