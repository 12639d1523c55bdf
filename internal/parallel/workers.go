// Package parallel runs loops on a shared budget of cores, with results that do not depend on the core count.
package parallel

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync/atomic"
)

// Workers runs parallel loops and reports cancellation. The zero
// value runs them serially and is never cancelled.
type Workers struct {
	ctx   context.Context
	cores *Cores
}

// Err returns the context's error once the work has been cancelled.
func (w Workers) Err() error {
	if w.ctx == nil {
		return nil
	}
	return w.ctx.Err()
}

// Context returns the context that cancels the work, for code that waits instead of looping.
func (w Workers) Context() context.Context {
	if w.ctx == nil {
		return context.Background()
	}
	return w.ctx
}

// maxConcurrency returns the maximum number of cores that a loop can use.
func (w Workers) maxConcurrency() int {
	if w.cores == nil {
		return 1
	}
	return cap(w.cores.tokens)
}

// For calls body(lo, hi) on the chunks [0, chunk), [chunk, 2·chunk), … that
// cover [0, n), in any order and possibly concurrently. The chunks are the same at
// any number of cores, and lo/chunk is the chunk index. A chunk size below 1 is treated as 1.
// Chunks that take 20 µs or more amortize the cost of waking another core.
//
// The calling goroutine runs chunks too, and starts workers on free cores between chunks.
// Loops may nest. For returns when no call of body is running; after cancellation it
// returns the context's error, and some chunks may not have run. A panic in a
// worker goroutine is raised again in the caller, with its stack.
func (w Workers) For(n, chunk int, body func(lo, hi int)) error {
	chunk = max(min(chunk, n), 1)
	if n <= chunk || w.maxConcurrency() == 1 {
		for lo := 0; lo < n && w.Err() == nil; lo += chunk {
			body(lo, min(lo+chunk, n))
		}
		return w.Err()
	}
	l := &loop{Workers: w, n: n, chunk: chunk, body: body, done: make(chan struct{})}
	l.runCaller()
	if p := l.firstPanic.Load(); p != nil {
		panic(p)
	}
	return w.Err()
}

// Reduce computes part on the chunks of [0, n), as [Workers.For] partitions it, and
// folds the results from the left: merge(merge(p0, p1), p2) and so on. merge
// runs on the calling goroutine and may update and return its first argument.
// Only partsPerCore partial results per core are live at a time. With n = 0 the result is
// the zero T.
func Reduce[T any](w Workers, n, chunk int, part func(lo, hi int) T, merge func(a, b T) T) (T, error) {
	const partsPerCore = 16
	var total, zero T
	if n <= 0 {
		return zero, w.Err()
	}
	chunk = max(min(chunk, n), 1)
	chunks := (n + chunk - 1) / chunk
	parts := make([]T, min(chunks, partsPerCore*w.maxConcurrency()))
	for first := 0; first < chunks; first += len(parts) {
		batch := parts[:min(len(parts), chunks-first)]
		err := w.For(len(batch), 1, func(i, _ int) {
			lo := (first + i) * chunk
			batch[i] = part(lo, min(lo+chunk, n))
		})
		if err != nil {
			return zero, err
		}
		if first == 0 {
			total, batch = batch[0], batch[1:]
		}
		for _, p := range batch {
			total = merge(total, p)
		}
		clear(parts)
	}
	return total, nil
}

// loop is one parallel call of For.
//
// Each of its goroutines holds a core. All but the last to exit release theirs,
// and the caller continues with the remaining one. A caller that waits for a
// long final chunk therefore does not withhold a core from nested loops.
type loop struct {
	Workers
	n, chunk    int
	body        func(lo, hi int)
	next        atomic.Int64  // start of the first unclaimed chunk
	workerCount atomic.Int32  // goroutines in the loop, minus one
	done        chan struct{} // closed by the last goroutine to exit
	firstPanic  atomic.Pointer[workerPanic]
}

// runCaller runs chunks on the calling goroutine. It waits for the workers even after a panic.
func (l *loop) runCaller() {
	defer func() {
		l.stopScheduling()
		l.exitGoroutine()
		<-l.done
	}()
	for more := true; more; {
		more = l.runNextChunk()
	}
}

// runWorker runs chunks on an additional core, until the loop ends or a task waits for a core.
func (l *loop) runWorker() {
	defer func() {
		if value := recover(); value != nil {
			l.stopScheduling()
			l.firstPanic.CompareAndSwap(nil, &workerPanic{value, debug.Stack()})
		}
		l.exitGoroutine()
	}()
	for more := true; more && !l.cores.hasWaiters(); {
		more = l.runNextChunk()
	}
}

// runNextChunk runs one chunk, after starting a worker for the next if a core is free.
// It returns false if no chunk remains or the loop is cancelled.
func (l *loop) runNextChunk() bool {
	hi := int(l.next.Add(int64(l.chunk)))
	lo := hi - l.chunk
	if lo >= l.n || l.Err() != nil {
		return false
	}
	if hi < l.n && l.cores.tryAcquire() {
		l.workerCount.Add(1)
		go l.runWorker()
	}
	l.body(lo, min(hi, l.n))
	return true
}

// stopScheduling prevents further chunks from starting.
func (l *loop) stopScheduling() { l.next.Store(int64(l.n)) }

func (l *loop) exitGoroutine() {
	if l.workerCount.Add(-1) < 0 {
		close(l.done)
		return
	}
	l.cores.Release()
}

// workerPanic passes a worker's panic value and stack trace to the loop's caller.
type workerPanic struct {
	value any
	stack []byte
}

func (p *workerPanic) String() string { return fmt.Sprintf("%v\n\n%s", p.value, p.stack) }
