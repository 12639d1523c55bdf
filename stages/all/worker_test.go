package all_test

import (
	"context"
	"sync/atomic"
	"testing"

	"github.com/phenoloom/phenoloom/cache"
	"github.com/phenoloom/phenoloom/engine/executor"
	"github.com/phenoloom/phenoloom/stages/all"
)

// An isolatedExecutor runs tasks in a worker that shares only the directory store with the run.
type isolatedExecutor struct {
	store             *cache.DirectoryStore
	subjectDispatched atomic.Bool // whether the step named subject was dispatched
}

func (s *isolatedExecutor) SharedStore() *cache.DirectoryStore { return s.store }
func (*isolatedExecutor) Capacity() int                        { return 4 }

func (*isolatedExecutor) LocalDeadline(context.Context, string, cache.Key) (context.Context, func()) {
	return nil, nil
}

func (s *isolatedExecutor) Dispatch(ctx context.Context, t executor.TaskRef) error {
	if t.Step == "subject" {
		s.subjectDispatched.Store(true)
	}
	return executor.Worker{Stages: all.Stages()}.ExecuteTask(ctx, s.store, t)
}

// testWorker checks that the parameters, the inputs and the result are unchanged by remote execution.
func (c *capturedTask) testWorker(t *testing.T, expected cache.Digest) {
	store, err := cache.OpenDirectoryStore(t.Context(), t.TempDir(), 0)
	if err != nil {
		t.Fatal(err)
	}
	isolated, remote := &isolatedExecutor{store: store}, *c
	remote.options.Cache, remote.options.Executor = t.TempDir(), isolated
	remote.runStudy(t)
	if len(c.def.Inputs) > 0 && !isolated.subjectDispatched.Load() {
		t.Error("step subject was not dispatched")
	}
	remote.compareCached(t, expected)
}
