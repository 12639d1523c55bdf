// Package scheduler runs a directed acyclic graph of tasks under a budget of cores and memory.
package scheduler

import (
	"context"
	"slices"
	"sync"
)

// A Graph is a directed acyclic graph of the task ids 0 to TaskCount()-1.
type Graph interface {
	TaskCount() int
	Dependencies(id int) []int
	// IsReducer reports whether a task reads an entire sweep. Values are not retained for such a task.
	IsReducer(id int) bool
}

// Run calls execute for every task after its dependencies, on up to concurrency goroutines that each hold
// one core of the budget. The value that execute returns stays reachable until the task's dependents have
// finished. After the first error no task starts, and Run returns that error.
//
// Ready tasks form a stack, so a sweep runs depth-first and memory does not grow with its size.
func Run[T any](ctx context.Context, g Graph, budget *Budget, concurrency int, execute func(id int) (T, error)) error {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	q := newQueue[T](g)
	defer context.AfterFunc(ctx, q.close)()

	var workers sync.WaitGroup
	for range min(concurrency, g.TaskCount()) {
		workers.Go(func() {
			for id, ok := q.pop(); ok && budget.Cores.Acquire(ctx) == nil; id, ok = q.pop() {
				value, err := execute(id)
				budget.Cores.Release()
				if err != nil {
					abort(err)
					return
				}
				q.markFinished(id, value)
			}
		})
	}
	workers.Wait()
	return context.Cause(ctx)
}

// A queue holds the tasks whose dependencies have finished.
type queue[T any] struct {
	graph Graph

	mu              sync.Mutex
	changed         sync.Cond
	ready           []int
	unfinishedCount int
	nodes           []node[T] // by task id
}

type node[T any] struct {
	dependents          []int
	pendingDependencies int
	pendingReaders      int // unfinished dependents that are not reducers
	retained            T
}

func newQueue[T any](g Graph) *queue[T] {
	q := &queue[T]{graph: g, unfinishedCount: g.TaskCount(), nodes: make([]node[T], g.TaskCount())}
	q.changed.L = &q.mu
	for id := range slices.Backward(q.nodes) {
		dependencies := g.Dependencies(id)
		if q.nodes[id].pendingDependencies = len(dependencies); len(dependencies) == 0 {
			q.ready = append(q.ready, id)
		}
		for _, dependency := range dependencies {
			n := &q.nodes[dependency]
			if n.dependents = append(n.dependents, id); !g.IsReducer(id) {
				n.pendingReaders++
			}
		}
	}
	return q
}

// pop waits for a ready task. It returns false when no task remains.
func (q *queue[T]) pop() (int, bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.ready) == 0 && q.unfinishedCount > 0 {
		q.changed.Wait()
	}
	if q.unfinishedCount <= 0 {
		return 0, false
	}
	id := q.ready[len(q.ready)-1]
	q.ready = q.ready[:len(q.ready)-1]
	return id, true
}

func (q *queue[T]) markFinished(id int, value T) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.nodes[id].pendingReaders > 0 {
		q.nodes[id].retained = value
	}
	if !q.graph.IsReducer(id) {
		for _, dependency := range q.graph.Dependencies(id) {
			n := &q.nodes[dependency]
			if n.pendingReaders--; n.pendingReaders == 0 {
				n.retained = *new(T)
			}
		}
	}
	for _, dependent := range q.nodes[id].dependents {
		n := &q.nodes[dependent]
		if n.pendingDependencies--; n.pendingDependencies == 0 {
			q.ready = append(q.ready, dependent)
			q.changed.Signal()
		}
	}
	if q.unfinishedCount--; q.unfinishedCount == 0 {
		q.changed.Broadcast()
	}
}

// close makes every call of pop return false.
func (q *queue[T]) close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.unfinishedCount = 0
	q.changed.Broadcast()
}
