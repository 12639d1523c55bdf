package atomicfile

import (
	"errors"
	"os"
	"strings"
	"syscall"
	"testing"
)

func TestFileInUseIsExplainedOnWindowsOnly(t *testing.T) {
	err := &os.LinkError{Op: "rename", Err: syscall.Errno(5)}
	for operatingSystem, expected := range map[string]bool{"windows": true, "linux": false} {
		if explained := explainInUse(err, operatingSystem); strings.Contains(explained.Error(), "close it") != expected || !errors.Is(explained, err) {
			t.Errorf("%s: %v", operatingSystem, explained)
		}
	}
}
