// Package filelock acquires advisory file locks, where the file system has them.
package filelock

import (
	"context"
	"errors"
	"syscall"
	"time"
)

// IsUnsupported reports whether err says that the file system has no locks, as some parallel and network ones do not.
// Callers then proceed without the lock, which protects only against concurrent runs.
func IsUnsupported(err error) bool {
	return errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.ENOLCK)
}

// Wait calls tryLock, which polls at interval until ctx ends. It then returns the cause of ctx.
// It succeeds if the file system has no locks.
func Wait(ctx context.Context, tryLock func(context.Context, time.Duration) (bool, error), interval time.Duration) error {
	switch _, err := tryLock(ctx, interval); {
	case IsUnsupported(err):
		return nil
	case errors.Is(err, context.DeadlineExceeded):
		return context.Cause(ctx)
	default:
		return err
	}
}
