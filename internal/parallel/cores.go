package parallel

import (
	"context"
	"sync/atomic"
)

// Cores is a semaphore over the processor cores, shared by tasks and their parallel
// loops. A task holds one core from Acquire to Release; its loops also use the cores
// that no task is waiting for. It is safe for concurrent use.
type Cores struct {
	tokens      chan struct{} // one token for each core in use
	waiterCount atomic.Int32  // calls blocked in Acquire
}

// NewCores returns a budget of n cores, and at least one.
func NewCores(n int) *Cores {
	return &Cores{tokens: make(chan struct{}, max(n, 1))}
}

// Acquire takes one core, blocking in FIFO order until one is free. If it
// returns the context's error, no core is held.
func (c *Cores) Acquire(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	c.waiterCount.Add(1)
	defer c.waiterCount.Add(-1)
	select {
	case c.tokens <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Release returns a core taken by Acquire.
func (c *Cores) Release() {
	select {
	case <-c.tokens:
	default:
		panic("parallel: Release without Acquire")
	}
}

// Workers returns the handle through which a task that holds one core runs its
// loops, until ctx is cancelled.
func (c *Cores) Workers(ctx context.Context) Workers {
	return Workers{ctx: ctx, cores: c}
}

// tryAcquire takes a core if one is free, without blocking.
func (c *Cores) tryAcquire() bool {
	select {
	case c.tokens <- struct{}{}:
		return true
	default:
		return false
	}
}

// hasWaiters reports whether a task is waiting for a core.
func (c *Cores) hasWaiters() bool { return c.waiterCount.Load() > 0 }
