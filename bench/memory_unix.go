//go:build unix

package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"syscall"
)

// getPeakRSS returns the peak resident set size of a finished process, in bytes.
func getPeakRSS(state *os.ProcessState) float64 {
	peak := float64(state.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS == "darwin" {
		return peak
	}
	return peak * 1024
}

// resetPeakRSS resets this process's peak RSS, which a child process inherits on Linux.
func resetPeakRSS() error {
	if runtime.GOOS != "linux" {
		return nil
	}
	debug.FreeOSMemory()
	return os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)
}
