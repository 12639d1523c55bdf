package parallel

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"pgregory.net/rapid"
)

// newTaskWorkers returns the workers of a task that holds one of n cores.
func newTaskWorkers(ctx context.Context, n int) Workers {
	cores := NewCores(n)
	cores.tryAcquire()
	return cores.Workers(ctx)
}

func TestForUsesFixedChunks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n, chunk := rapid.IntRange(0, 300).Draw(t, "n"), rapid.IntRange(1, 40).Draw(t, "chunk")
		w := newTaskWorkers(context.Background(), rapid.IntRange(1, 8).Draw(t, "cores"))
		visits := make([]int, n)
		err := w.For(n, chunk, func(lo, hi int) {
			if lo%chunk != 0 || hi != min(lo+chunk, n) {
				t.Errorf("chunk [%d, %d)", lo, hi)
			}
			for i := lo; i < hi; i++ {
				visits[i]++
			}
		})
		if err != nil || !slices.Equal(visits, slices.Repeat([]int{1}, n)) {
			t.Fatalf("visits %v, error %v", visits, err)
		}
	})
}

func TestNestedLoopsRespectCoreLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newTaskWorkers(t.Context(), 3)
		var running, calls atomic.Int32
		gate, finished := make(chan struct{}), make(chan error)
		go func() {
			finished <- w.For(6, 1, func(_, _ int) {
				_ = w.For(5, 1, func(_, _ int) {
					running.Add(1)
					<-gate
					running.Add(-1)
					calls.Add(1)
				})
			})
		}()
		for i := range 30 {
			synctest.Wait()
			if n := running.Load(); n > 3 || i == 0 && n != 3 {
				t.Errorf("%d chunks run at once on 3 cores", n)
			}
			gate <- struct{}{}
		}
		err := <-finished
		synctest.Wait()
		if err != nil || calls.Load() != 30 || len(w.cores.tokens) != 1 {
			t.Errorf("error %v, %d calls, %d cores still held", err, calls.Load(), len(w.cores.tokens))
		}
	})
}

// newBarrier returns a function that blocks until two goroutines have called it. Under
// synctest, a loop with too few cores for that fails as a deadlock.
func newBarrier() func() {
	var arrived sync.WaitGroup
	arrived.Add(2)
	return func() { arrived.Done(); arrived.Wait() }
}

func TestForAcquiresReleasedCore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, barrier := newTaskWorkers(t.Context(), 2), newBarrier()
		w.cores.tryAcquire() // another task
		err := w.For(3, 1, func(lo, _ int) {
			if lo == 0 {
				w.cores.Release()
			} else {
				barrier()
			}
		})
		if err != nil {
			t.Error(err)
		}
	})
}

func TestWaitingCallerReleasesCore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, outer, inner := newTaskWorkers(t.Context(), 2), newBarrier(), newBarrier()
		err := w.For(2, 1, func(lo, _ int) {
			if outer(); lo == 1 {
				synctest.Wait() // for the caller to run out of chunks
				_ = w.For(2, 1, func(_, _ int) { inner() })
			}
		})
		if err != nil {
			t.Error(err)
		}
	})
}

func TestWorkerYieldsToWaitingTask(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, acquired := newTaskWorkers(t.Context(), 2), make(chan error)
		err := w.For(3, 1, func(lo, _ int) {
			switch lo {
			case 0:
				if err := <-acquired; err != nil {
					t.Error(err)
				}
			case 1:
				go func() { acquired <- w.cores.Acquire(t.Context()) }()
				synctest.Wait()
			case 2:
				if w.cores.hasWaiters() {
					t.Error("the loop did not yield its core to a waiting task")
				}
			}
		})
		if err != nil {
			t.Error(err)
		}
	})
}

func TestCancellation(t *testing.T) {
	for _, cores := range []int{1, 4} {
		ctx, cancel := context.WithCancel(t.Context())
		w := newTaskWorkers(ctx, cores)
		var calls atomic.Int32
		err := w.For(1000, 1, func(_, _ int) { calls.Add(1); cancel() })
		if !errors.Is(err, context.Canceled) || int(calls.Load()) > cores {
			t.Errorf("%d cores: %d calls, error %v", cores, calls.Load(), err)
		}
		for _, n := range []int{0, 1, 100} {
			part := func(_, _ int) int { t.Error("a chunk ran after cancellation"); return 0 }
			forErr := w.For(n, 10, func(lo, hi int) { part(lo, hi) })
			_, reduceErr := Reduce(w, n, 10, part, func(a, b int) int { return a + b })
			if !errors.Is(forErr, context.Canceled) || !errors.Is(reduceErr, context.Canceled) {
				t.Errorf("n = %d: For gives %v, Reduce %v", n, forErr, reduceErr)
			}
		}
	}
}

func TestAcquireFailsWhenCancelled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		cores := NewCores(1)
		if err := cores.Acquire(ctx); err != nil {
			t.Fatal(err)
		}
		go func() { synctest.Wait(); cancel() }()
		if err := cores.Acquire(ctx); !errors.Is(err, context.Canceled) {
			t.Errorf("while waiting: got %v", err)
		}
		cores.Release()
		if err := cores.Acquire(ctx); !errors.Is(err, context.Canceled) {
			t.Errorf("with a core free: got %v", err)
		}
		if recoverPanic(cores.Release) == nil {
			t.Error("released a core that was not held")
		}
	})
}

func raisePanic() { panic("boom") }

func TestPanicReachesTheCaller(t *testing.T) {
	for panickingChunk, expected := range []string{"boom", "parallel.raisePanic"} { // in the caller, in a helper
		synctest.Test(t, func(t *testing.T) {
			w, barrier := newTaskWorkers(t.Context(), 2), newBarrier()
			var otherFinished bool
			actual := recoverPanic(func() {
				_ = w.For(2, 1, func(lo, _ int) {
					if barrier(); lo == panickingChunk {
						raisePanic()
					}
					synctest.Wait()
					otherFinished = true
				})
			})
			if text := fmt.Sprint(actual); !strings.Contains(text, "boom") || !strings.Contains(text, expected) {
				t.Errorf("panic message %q does not contain %q", text, expected)
			}
			if !otherFinished || len(w.cores.tokens) != 1 {
				t.Errorf("other chunk finished: %v; cores held: %d", otherFinished, len(w.cores.tokens))
			}
		})
	}
}

func TestReduceFoldsInOrderWithBoundedMemory(t *testing.T) {
	for _, w := range []Workers{{}, newTaskWorkers(t.Context(), 2), newTaskWorkers(t.Context(), 5)} {
		for _, n := range []int{0, 1, 7, 2000} {
			var liveCount atomic.Int32
			actual, err := Reduce(w, n, 3, func(lo, hi int) []int {
				if parts := int(liveCount.Add(1)); parts > 20*w.maxConcurrency() {
					t.Errorf("%d parts are alive", parts)
				}
				return []int{lo, hi}
			}, func(a, b []int) []int {
				liveCount.Add(-1)
				return append(a, b...)
			})
			var expected []int
			for lo := 0; lo < n; lo += 3 {
				expected = append(expected, lo, min(lo+3, n))
			}
			if err != nil || !slices.Equal(actual, expected) {
				t.Errorf("n = %d on %d cores: got %v, error %v", n, w.maxConcurrency(), actual, err)
			}
		}
	}
}

func BenchmarkFor(b *testing.B) {
	for _, cores := range []int{1, 2} {
		for _, chunks := range []int{1, 4, 1000} {
			b.Run(fmt.Sprintf("cores=%d/chunks=%d", cores, chunks), func(b *testing.B) {
				w := newTaskWorkers(b.Context(), cores)
				for b.Loop() {
					_ = w.For(chunks, 1, func(_, _ int) {})
				}
			})
		}
	}
}

// recoverPanic returns what f panics with, or nil.
func recoverPanic(f func()) (value any) {
	defer func() { value = recover() }()
	f()
	return nil
}
