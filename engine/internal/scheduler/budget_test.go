package scheduler

import (
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestGrowingReservationsStayWithinTheLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const taskCount, limit = 4, 100
		budget := NewBudget(taskCount, limit)
		var usedBytes atomic.Int64
		var wg sync.WaitGroup
		for range taskCount {
			wg.Go(func() {
				r := budget.NewReservation()
				defer r.Release()
				err := errors.Join(budget.Cores.Acquire(t.Context()), r.Grow(t.Context(), 25, ""))
				defer budget.Cores.Release()
				time.Sleep(time.Second) // until every task holds its initial reservation
				err = errors.Join(err, r.Grow(t.Context(), 60, ""))
				if total := usedBytes.Add(60); err != nil || total > limit {
					t.Errorf("%d bytes are in use, with the error %v", total, err)
				}
				time.Sleep(time.Second)
				usedBytes.Add(-60)
			})
		}
		wg.Wait()
		if err := budget.NewReservation().Grow(t.Context(), limit+1, ""); !errors.As(err, new(*MemoryError)) {
			t.Errorf("got %v, expected a MemoryError", err)
		}
	})
}
