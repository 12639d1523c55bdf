package filelock

import (
	"context"
	"io/fs"
	"syscall"
	"testing"
	"time"
)

func TestWaitSucceedsOnlyWithoutLockSupport(t *testing.T) {
	for errno, succeeds := range map[syscall.Errno]bool{syscall.ENOSYS: true, syscall.EOPNOTSUPP: true, syscall.ENOLCK: true, syscall.EIO: false} {
		tryLock := func(context.Context, time.Duration) (bool, error) {
			return false, &fs.PathError{Op: "flock", Err: errno}
		}
		if err := Wait(t.Context(), tryLock, time.Millisecond); (err == nil) != succeeds {
			t.Errorf("%v: error %v", errno, err)
		}
	}
}
