package atomicfile

import (
	"errors"
	"fmt"
	"runtime"
	"syscall"
)

// ExplainInUse adds the usual cause to an error of replacing or removing a file on Windows,
// which denies both while another program has the file open.
func ExplainInUse(err error) error { return explainInUse(err, runtime.GOOS) }

func explainInUse(err error, operatingSystem string) error {
	const accessDenied, sharingViolation, lockViolation = 5, 32, 33
	errno, _ := errors.AsType[syscall.Errno](err)
	if operatingSystem == "windows" && (errno == accessDenied || errno == sharingViolation || errno == lockViolation) {
		return fmt.Errorf("%w (another program, such as a spreadsheet, may have the file open; close it and run again)", err)
	}
	return err
}
